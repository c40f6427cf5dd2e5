/* A checksum of a whole file, in a few bytes after its end, where HDF5 does not look. So damage shows before
 * HDF5 reads any of it. Each rank reads a part. */
#pragma once
#include "comm/comm.h"

/* `descriptor` is open for reading and writing. A failure leaves its cause in the message. */
COLLECTIVE Status checksum_append(int descriptor, Comm *comm);
COLLECTIVE Status checksum_verify(const char *path, Comm *comm, bool *sound);
/* Whether the file ends in a checksum, right or wrong. For one rank. */
LOCAL bool checksum_is_there(const char *path);
