// The CUDA backend's table: cards, streams and memory.
#include "api/version.h"
#include "cuda/stream.cuh"
#include <cstdio>
#include <cstdlib>
#include <nvtx3/nvToolsExt.h>

void stream_fail(Stream *stream, const char *what, const char *why) {
    if (!stream->error[0]) snprintf(stream->error, sizeof stream->error, "%s (in %s)", why, what);
}

bool stream_check(Stream *stream, const char *what, cudaError_t code) {
    if (code != cudaSuccess) stream_fail(stream, what, cudaGetErrorString(code));
    return code == cudaSuccess;
}

static int list_cards(Card *cards, int capacity, const char **why) {
    int count = 0, driver = 0;
    cudaError_t code = cudaGetDeviceCount(&count);
    if (count > capacity) count = capacity;
    for (int k = 0; k < count && code == cudaSuccess; ++k) {
        cudaDeviceProp properties = {};
        code = cudaGetDeviceProperties(&properties, k);
        snprintf(cards[k].name, sizeof cards[k].name, "%.63s", properties.name);
        memcpy(cards[k].uuid, properties.uuid.bytes, sizeof cards[k].uuid);
    }
    if (code == cudaSuccess) return count;
    cudaDriverGetVersion(&driver);
    *why = driver ? cudaGetErrorString(code) : "no NVIDIA driver is installed";
    return 0;
}

static const char *libraries() {
    static char text[64];
    int driver = 0;
    cudaDriverGetVersion(&driver);
    int length = snprintf(text, sizeof text, "CUDA %d.%d", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    if (driver)
        snprintf(text + length, sizeof text - length, ", driver for %d.%d", driver / 1000,
                 driver % 1000 / 10);
    return text;
}

// Fails to launch on a card that this build has no code for, so that start-up finds out.
static __global__ void probe() {}

static Stream *open_stream(int card, int) {
    auto *stream = static_cast<Stream *>(calloc(1, sizeof(Stream)));
    if (stream) stream->card = card;
    if (stream && CHECK(stream, cudaSetDevice(card)) &&
        CHECK(stream, cudaStreamCreateWithFlags(&stream->queue, cudaStreamNonBlocking)) &&
        CHECK(stream, cudaDeviceGetAttribute(&stream->multiprocessors, cudaDevAttrMultiProcessorCount, card)))
        launch(stream, probe, 1, 1);
    if (stream) stream->own_queue = stream->queue;
    return stream;
}

static void close_stream(Stream *stream) {
    fft_forget_plans(stream);
    matrix_close(stream);
    memory_close(stream);
    if (stream->own_queue) cudaStreamDestroy(stream->own_queue);
    free(stream);
}

static const char *first_error(Stream *stream) {
    return stream->error[0] ? stream->error : nullptr;
}

static bool idle(Stream *stream) {
    cudaError_t code = cudaStreamQuery(stream->queue);
    if (code == cudaErrorNotReady)
        nccl_poll(stream);
    else
        stream_check(stream, "a kernel", code);
    return code == cudaSuccess || stream->error[0];
}

static void copy(Stream *stream, void *to, const void *from, size_t bytes) {
    if (bytes) CHECK(stream, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream->queue));
}

static void fill(Stream *stream, void *to, int byte, size_t bytes) {
    if (bytes) CHECK(stream, cudaMemsetAsync(to, byte, bytes, stream->queue));
}

static const char *copy_aside(Stream *stream, void *to, const void *from, size_t bytes) {
    cudaError_t code = cudaSetDevice(stream->card);
    if (code == cudaSuccess) code = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread);
    if (code == cudaSuccess) code = cudaStreamSynchronize(cudaStreamPerThread);
    return code == cudaSuccess ? nullptr : cudaGetErrorString(code);
}

static int holder(const void *pointer, int own) {
    cudaPointerAttributes about = {};
    if (cudaPointerGetAttributes(&about, pointer) != cudaSuccess) cudaGetLastError();
    return about.type == cudaMemoryTypeDevice ? about.device : about.type == cudaMemoryTypeManaged ? own : -1;
}

static void adopt(Stream *stream, void *queue) {
    CHECK(stream, cudaSetDevice(stream->card));
    stream->queue = static_cast<cudaStream_t>(queue);
}

static const char *import_memory(Stream *, int descriptor, size_t bytes, bool dedicated, void **memory,
                                 void **handle) {
    cudaExternalMemoryHandleDesc source = {};
    source.type = cudaExternalMemoryHandleTypeOpaqueFd;
    source.handle.fd = descriptor;
    source.size = bytes;
    source.flags = dedicated ? cudaExternalMemoryDedicated : 0;
    cudaExternalMemoryBufferDesc all = {};
    all.size = bytes;
    cudaExternalMemory_t imported = nullptr;
    cudaError_t code = cudaImportExternalMemory(&imported, &source);
    if (code == cudaSuccess &&
        (code = cudaExternalMemoryGetMappedBuffer(memory, imported, &all)) != cudaSuccess)
        cudaDestroyExternalMemory(imported);
    *handle = imported;
    cudaGetLastError();
    return code == cudaSuccess ? nullptr : cudaGetErrorString(code);
}

static void release_import(Stream *, void *memory, void *handle) {
    cudaFree(memory);
    cudaDestroyExternalMemory(static_cast<cudaExternalMemory_t>(handle));
}

static void range_begin(const char *name) {
    nvtxRangePushA(name);
}
static void range_end() {
    nvtxRangePop();
}

extern "C" __attribute__((visibility("default"))) const Backend *simgpu_backend() {
#define KERNEL_ENTRY(name, Arguments) .name = name,
    static const Backend backend = {.version = BACKEND_VERSION,
                                    .name = "cuda",
                                    .host_memory = false,
                                    .link = &nccl_link,
                                    .compiler = &nvrtc_compiler,
                                    .list_cards = list_cards,
                                    .libraries = libraries,
                                    .open = open_stream,
                                    .close = close_stream,
                                    .error = first_error,
                                    .idle = idle,
                                    .free_bytes = memory_free_bytes,
                                    .allocate = memory_allocate,
                                    .release = memory_release,
                                    .copy = copy,
                                    .fill = fill,
                                    .copy_aside = copy_aside,
                                    .holder = holder,
                                    .adopt = adopt,
                                    .import = import_memory,
                                    .release_import = release_import,
                                    .fft_work_bytes = fft_work_bytes,
                                    .fft_pass_bytes = fft_pass_bytes,
                                    .paths_needs = paths_needs,
                                    .range_begin = range_begin,
                                    .range_end = range_end,
                                    KERNELS(KERNEL_ENTRY)};
    return &backend;
}
