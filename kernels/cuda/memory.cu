// A stream's memory. The driver can take a millisecond to map or unmap a block, and a library's calls ask for
// the same ones again and again, so the last that were freed are kept.
#include "cuda/stream.cuh"
#include <algorithm>
#include <vector>

constexpr size_t KEPT_BYTES = 256 << 20, KEPT_BLOCKS = 64;

struct Block {
    void *memory;
    size_t bytes;
};

struct Blocks {
    std::vector<Block> used, kept; // the oldest first
    size_t kept_bytes = 0;
};

static Blocks &blocks_of(Stream *stream) {
    if (!stream->blocks) stream->blocks = new Blocks;
    return *stream->blocks;
}

static void keep_at_most(Blocks &blocks, size_t bytes) {
    while (blocks.kept_bytes > bytes || blocks.kept.size() > KEPT_BLOCKS) {
        cudaFree(blocks.kept.front().memory);
        blocks.kept_bytes -= blocks.kept.front().bytes;
        blocks.kept.erase(blocks.kept.begin());
    }
}

size_t memory_free_bytes(Stream *stream) {
    size_t available = 0, total = 0;
    CHECK(stream, cudaMemGetInfo(&available, &total));
    return available + blocks_of(stream).kept_bytes;
}

static void *from_driver(Stream *stream, size_t bytes, MemoryKind kind) {
    void *memory = nullptr;
    cudaError_t code = kind == MEMORY_PINNED ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes);
    if (code == cudaErrorMemoryAllocation)
        cudaGetLastError();
    else
        CHECK(stream, code);
    return code == cudaSuccess ? memory : nullptr;
}

void *memory_allocate(Stream *stream, size_t bytes, MemoryKind kind) {
    if (kind == MEMORY_PINNED) return from_driver(stream, bytes, kind);
    Blocks &blocks = blocks_of(stream);
    auto kept = std::find_if(blocks.kept.begin(), blocks.kept.end(),
                             [&](Block block) { return block.bytes == bytes; });
    void *memory = nullptr;
    if (kept != blocks.kept.end()) {
        memory = kept->memory;
        blocks.kept_bytes -= bytes;
        blocks.kept.erase(kept);
    } else {
        // Large work may want all the card.
        if (bytes > KEPT_BYTES) keep_at_most(blocks, 0);
        memory = from_driver(stream, bytes, kind);
    }
    if (!memory && blocks.kept_bytes) {
        keep_at_most(blocks, 0);
        memory = from_driver(stream, bytes, kind);
    }
    if (memory) blocks.used.push_back({memory, bytes});
    return memory;
}

// Like cudaFree, it waits for all work that may still use the block.
void memory_release(Stream *stream, void *memory, MemoryKind kind) {
    if (kind == MEMORY_PINNED) {
        cudaFreeHost(memory);
        return;
    }
    Blocks &blocks = blocks_of(stream);
    auto used = std::find_if(blocks.used.begin(), blocks.used.end(),
                             [&](Block block) { return block.memory == memory; });
    if (used->bytes <= KEPT_BYTES && cudaDeviceSynchronize() == cudaSuccess) {
        blocks.kept.push_back(*used);
        blocks.kept_bytes += used->bytes;
        keep_at_most(blocks, KEPT_BYTES);
    } else {
        cudaFree(memory);
    }
    blocks.used.erase(used);
}

void memory_close(Stream *stream) {
    keep_at_most(blocks_of(stream), 0);
    delete stream->blocks;
}
