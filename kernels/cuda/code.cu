// Compiling with NVRTC, and loading and launching what it gives. NVRTC and the driver's library are loaded
// when first needed, so that other workloads run without them.
#include "cuda/library.cuh"
#include "cuda/stream.cuh"
#include <cctype>
#include <cuda.h>
#include <fstream>
#include <iterator>
#include <nvrtc.h>
#include <string>
#include <vector>

LIBRARY(nvrtc_library, "libnvrtc", CUDART_VERSION / 1000)
LIBRARY(driver_library, "libcuda", 1)
#define NVRTC(name) SYMBOL(nvrtc_library, nvrtc##name)
#define DRIVER(name) SYMBOL(driver_library, cu##name)

static const char *driver_error(CUresult code) {
    const char *text = "unknown error";
    DRIVER(GetErrorString)(code, &text);
    return text;
}

static void target_of(Stream *, char *target, size_t size) {
    int card = 0, major = 0, minor = 0;
    cudaGetDevice(&card);
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, card);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, card);
    snprintf(target, size, "sm_%d%d", major, minor);
}

// The newest architecture that NVRTC knows, up to the card's; or its oldest.
static int known_architecture(int card) {
    int count = 0;
    NVRTC(GetNumSupportedArchs)(&count);
    std::vector<int> known(count);
    NVRTC(GetSupportedArchs)(known.data());
    int best = count ? known[0] : card;
    for (int architecture : known) best = architecture <= card ? architecture : best;
    return best;
}

// It asks for machine code, since a driver refuses PTX that is newer than itself. A card that is newer than
// NVRTC gets PTX, which its driver knows.
static bool compile(const Build *build, const char *target, const char *path, char *log, size_t log_size) {
    snprintf(log, log_size,
             "error: NVRTC (libnvrtc.so) was not found; install the CUDA Toolkit, or use --backend cpu");
    if (!nvrtc_library()) return false;
    std::vector<const char *> names, texts;
    for (const SourceFile *header = build->headers; header->name; ++header)
        names.push_back(header->name), texts.push_back(header->text);
    // NVRTC has no C library, so one header of ours stands for it.
    for (const char *name : {"assert.h", "float.h", "limits.h", "math.h", "stdio.h", "stdbool.h", "stddef.h",
                             "stdint.h", "stdlib.h", "string.h"})
        names.push_back(name), texts.push_back("#include <model/libc.cuh>\n");
    int card = (int)strtol(target + strlen("sm_"), nullptr, 10), known = known_architecture(card);
    snprintf(
        log, log_size,
        "error: this NVRTC is too new for the card (%s); install an older CUDA Toolkit, or use --backend cpu",
        target);
    if (known > card) return false;
    bool native = known == card;
    std::string architecture =
        (native ? "--gpu-architecture=sm_" : "--gpu-architecture=compute_") + std::to_string(known);
    std::vector<const char *> options = {architecture.c_str(), "--std=c++17", "--fmad=false",
                                         "--disable-warnings", "--device-as-default-execution-space"};
    if (build->fast_math) options.insert(options.begin(), "--use_fast_math");

    nvrtcProgram program = nullptr;
    nvrtcResult code = NVRTC(CreateProgram)(&program, build->text, "source.cu", (int)names.size(),
                                            texts.data(), names.data());
    if (code == NVRTC_SUCCESS) code = NVRTC(CompileProgram)(program, (int)options.size(), options.data());
    size_t size = 0;
    (code == NVRTC_SUCCESS ? (native ? NVRTC(GetCUBINSize) : NVRTC(GetPTXSize))
                           : NVRTC(GetProgramLogSize))(program, &size);
    std::string output(size, '\0');
    (code == NVRTC_SUCCESS ? (native ? NVRTC(GetCUBIN) : NVRTC(GetPTX))
                           : NVRTC(GetProgramLog))(program, output.data());
    NVRTC(DestroyProgram)(&program);
    snprintf(log, log_size, "%s\nerror: %s", code == NVRTC_SUCCESS ? "" : output.c_str(),
             code == NVRTC_SUCCESS ? "the code cannot be saved" : NVRTC(GetErrorString)(code));
    return code == NVRTC_SUCCESS &&
           std::ofstream(path, std::ios::binary).write(output.data(), (std::streamsize)size).flush();
}

struct Loaded {
    CUmodule module;
    std::string image;
};

static void *load(const char *path, char *log, size_t log_size) {
    std::ifstream file(path, std::ios::binary);
    auto *loaded = new Loaded{nullptr, {std::istreambuf_iterator<char>(file), {}}};
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, reinterpret_cast<void *>(log_size)};
    log[0] = 0;
    CUresult code = DRIVER(ModuleLoadDataEx)(&loaded->module, loaded->image.c_str(), 2, options, values);
    if (code == CUDA_SUCCESS) return loaded;
    if (!log[0]) snprintf(log, log_size, "%s", driver_error(code));
    delete loaded;
    return nullptr;
}

// A kernel that is not extern "C" has a name that starts with _Z, its length and itself.
static void *find(void *code, const char *name) {
    const auto *loaded = static_cast<Loaded *>(code);
    CUfunction function = nullptr;
    if (DRIVER(ModuleGetFunction)(&function, loaded->module, name) == CUDA_SUCCESS) return function;
    size_t start = loaded->image.find("_Z" + std::to_string(strlen(name)) + name), end = start;
    if (start == std::string::npos) return nullptr;
    while (isalnum(loaded->image[end]) || loaded->image[end] == '_') ++end;
    return DRIVER(ModuleGetFunction)(&function, loaded->module,
                                     loaded->image.substr(start, end - start).c_str()) == CUDA_SUCCESS
               ? function
               : nullptr;
}

static bool takes_columns(void *function, int columns) {
    auto about = reinterpret_cast<CUresult (*)(void *, size_t, size_t *, size_t *)>(
        dlsym(driver_library(), "cuFuncGetParamInfo"));
    for (int k = 0; about && k <= columns + 1; ++k) {
        size_t offset = 0, size = 0;
        if (about(function, k, &offset, &size) != CUDA_SUCCESS) size = 0;
        if (size != (k < columns ? sizeof(void *) : k == columns ? sizeof(unsigned) : 0)) return false;
    }
    return true;
}

static void unload(void *code) {
    DRIVER(ModuleUnload)(static_cast<Loaded *>(code)->module);
    delete static_cast<Loaded *>(code);
}

const Compiler nvrtc_compiler = {target_of, compile, load, find, takes_columns, unload};

static void launch_function(Stream *stream, cudaStream_t queue, void *function, int64_t blocks,
                            int block_size, void **arguments) {
    if (blocks <= 0 || stream->error[0]) return;
    CUresult code = DRIVER(LaunchKernel)(static_cast<CUfunction>(function), (unsigned)blocks, 1, 1,
                                         block_size, 1, 1, 0, queue, arguments, nullptr);
    if (code != CUDA_SUCCESS) stream_fail(stream, "a launch", driver_error(code));
}

void code_launch(Stream *stream, const CodeLaunch *work) {
    void *argument = const_cast<void *>(work->argument);
    launch_function(stream, stream->queue, work->function, work->blocks, work->block_size, &argument);
}

static void step_rows(Stream *stream, cudaStream_t queue, const CodeColumns *work,
                      std::vector<void *> columns, unsigned rows) {
    std::vector<void *> arguments;
    for (void *&column : columns) arguments.push_back(&column);
    arguments.push_back(&rows);
    for (int64_t step = 0; step < work->steps; ++step)
        launch_function(stream, queue, work->function, divide_up(rows, work->block_size), work->block_size,
                        arguments.data());
}

// Each window has a queue of its own, so that one's kernel overlaps the copies of the others, in both
// directions.
static void stream_columns(Stream *stream, const CodeColumns *work) {
    cudaStream_t queues[RAW_WINDOWS] = {};
    CHECK(stream, cudaStreamSynchronize(stream->queue));
    for (cudaStream_t &queue : queues)
        CHECK(stream, cudaStreamCreateWithFlags(&queue, cudaStreamNonBlocking));
    for (int64_t done = 0; done < work->rows.count && !stream->error[0]; done += work->window_rows) {
        int64_t turn = done / work->window_rows % RAW_WINDOWS,
                rows = smaller(work->window_rows, work->rows.count - done);
        std::vector<void *> window(work->column_count);
        auto on_host = [&](int c) { return static_cast<char *>(work->columns[c]) + done * work->real_bytes; };
        for (int c = 0; c < work->column_count; ++c) {
            window[c] = static_cast<char *>(work->window) +
                        (turn * work->column_count + c) * work->window_rows * work->real_bytes;
            CHECK(stream, cudaMemcpyAsync(window[c], on_host(c), rows * work->real_bytes, cudaMemcpyDefault,
                                          queues[turn]));
        }
        step_rows(stream, queues[turn], work, window, (unsigned)rows);
        for (int c = 0; c < work->column_count; ++c)
            CHECK(stream, cudaMemcpyAsync(on_host(c), window[c], rows * work->real_bytes, cudaMemcpyDefault,
                                          queues[turn]));
    }
    for (cudaStream_t queue : queues)
        if (queue) CHECK(stream, cudaStreamSynchronize(queue)), cudaStreamDestroy(queue);
}

void code_step_columns(Stream *stream, const CodeColumns *work) {
    if (work->window) return stream_columns(stream, work);
    constexpr int64_t LAUNCH_ROWS = INT64_C(1) << 31; // the kernel counts in an unsigned
    for (int64_t done = 0; done < work->rows.count; done += LAUNCH_ROWS) {
        std::vector<void *> columns(work->column_count);
        for (int c = 0; c < work->column_count; ++c)
            columns[c] = static_cast<char *>(work->columns[c]) + done * work->real_bytes;
        step_rows(stream, stream->queue, work, columns,
                  (unsigned)smaller(LAUNCH_ROWS, work->rows.count - done));
    }
}
