/* A small file that one rank writes, and that has its name only once it is whole. */
#pragma once
#include "io/folder/folder.h"
#include <stdio.h>

/* It need not report what the stream's error flag shows. */
typedef Status FileWriter(FILE *file, const void *context);

/* Unless it lies in a folder further down, it is one of the job's outputs: it is noted in the manifest, and
 * replaces no file but the job's own. */
LOCAL Status atomic_file_write(const Folder *folder, const char *name, FileWriter *writer,
                               const void *context);
