/* A small file that one rank writes, and that has its name only once it is whole. */
#pragma once
#include "base/status.h"
#include <stdbool.h>
#include <stdio.h>

#define TEMPORARY_PREFIX "simgpu-partial-"

/* Returns false on a failure that the stream's error flag would not show. */
typedef bool FileWriter(FILE *file, const void *context);

/* `path` is FOLDER/NAME. */
Status whole_file_write(const char *path, FileWriter *writer, const void *context);
