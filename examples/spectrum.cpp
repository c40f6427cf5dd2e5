// Finds the strongest frequency of a signal.
#include <algorithm>
#include <complex>
#include <iostream>
#include <simgpu/simgpu.h>
#include <vector>

using Mode = std::complex<double>;

int main(int argc, char **argv) {
    int support = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
    const int64_t length = 1000, kept = length / 2 + 1;
    std::vector<double> signal(length);
    std::vector<Mode> modes(kept);
    for (int k = 0; k < length; ++k) signal[k] = std::sin(2 * M_PI * 50 * k / length);

    simgpu *context = nullptr;
    simgpu_status status = simgpu_open(MPI_COMM_SELF, SIMGPU_AUTO, SIMGPU_ANY_CARD, &context);
    if (status == SIMGPU_OK)
        status = simgpu_fft(context, SIMGPU_REAL_FORWARD, 1, &length, 1, simgpu_f64(signal.data(), length),
                            simgpu_f64(reinterpret_cast<double *>(modes.data()), 2 * kept));
    auto peak = std::max_element(modes.begin(), modes.end(), [](Mode a, Mode b) { return abs(a) < abs(b); });
    if (status == SIMGPU_OK)
        std::cout << "The peak is at mode " << peak - modes.begin() << ".\n";
    else
        std::cerr << simgpu_message() << '\n';

    simgpu_close(context);
    MPI_Finalize();
    return status;
}
