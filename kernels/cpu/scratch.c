#include "cpu/kernels.h"
#include <stdlib.h>

void *stream_scratch(Stream *stream, size_t bytes) {
    if (stream->scratch && bytes <= stream->scratch_bytes) return stream->scratch;
    free(stream->scratch);
    stream->scratch_bytes = (bytes / 64 + 1) * 64;
    stream->scratch = aligned_alloc(64, stream->scratch_bytes);
    if (!stream->scratch) stream->error = "the host is out of memory";
    return stream->scratch;
}
