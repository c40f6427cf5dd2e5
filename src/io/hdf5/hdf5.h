/* What reading and writing HDF5 share. */
#pragma once
#include "base/pool.h"
#include "base/text.h"
#include <hdf5.h>

/* Stops HDF5 from printing, and from closing files at exit, which crashes after a failed write. */
LOCAL void hdf5_start(void);

/* Only stops the printing, until it is restored. */
typedef struct {
    H5E_auto2_t print;
    void *context;
} Hdf5Printer;
LOCAL Hdf5Printer hdf5_hush(void);
LOCAL void hdf5_restore(Hdf5Printer printer);

/* The innermost cause of HDF5's last failure. It lasts until the next call. */
LOCAL const char *hdf5_cause(void);

/* Closes any kind of handle. Accepts a negative one. */
LOCAL void hdf5_close(hid_t handle);
LOCAL void hdf5_close_at(void *handle);
/* A handle that is closed when its block ends. */
#define SCOPED_HID __attribute__((cleanup(hdf5_close_at))) hid_t
/* Has the pool close it. */
LOCAL Status hdf5_keep(Pool *pool, hid_t handle);

LOCAL bool hdf5_is_file(const char *path);
/* Opens it for reading. The pool closes it. */
LOCAL Status hdf5_open(Pool *pool, const char *path, hid_t *file);
/* Whether `path` leads to an object of this kind, through any links. */
LOCAL bool hdf5_has(hid_t location, const char *path, H5I_type_t kind);

/* Visits a dataset and, if it is virtual, its sources. Refuses a missing one, which HDF5 reads as zeros. */
typedef Status Hdf5Visit(hid_t dataset, const char *file_name, void *context);
LOCAL Status hdf5_each_source(hid_t dataset, Hdf5Visit *visit, void *context);

/* These take an attribute or a dataset. The caller closes the handles. */
LOCAL hid_t hdf5_type(hid_t object);
LOCAL hid_t hdf5_space(hid_t object);
LOCAL int64_t hdf5_count(hid_t object);        /* in which a row of MATLAB's characters is one text */
LOCAL int64_t hdf5_stored_count(hid_t object); /* in which each such character counts */
LOCAL bool hdf5_holds_characters(hid_t object);
LOCAL bool hdf5_holds_text(hid_t object);
LOCAL bool hdf5_holds_numbers(hid_t object);
/* "double", "char" and so on for a variable that MATLAB saved; otherwise empty. */
LOCAL Label hdf5_matlab_class(hid_t object);
LOCAL herr_t hdf5_read_all(hid_t object, hid_t memory_type, void *values);

/* The size of the file that holds it. */
LOCAL double hdf5_file_bytes(hid_t object);

/* A compound of two parts with these names. The caller closes it. */
LOCAL hid_t hdf5_complex_type(hid_t part, const char *real, const char *imaginary);

/* A small attribute or dataset, as one would write it on the command line. `origin` names it in messages. */
LOCAL Status hdf5_text(Pool *pool, hid_t object, const char *origin, const char **text);
