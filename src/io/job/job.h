/* What the user asked for: the names in the input file and on the command line, before any is understood.
 * Every rank builds its own Job. */
#pragma once
#include "comm/comm.h"
#include "io/arrays/array.h"
#include "io/hdf5/hdf5.h"

/* Of results, snapshots and saved inputs. */
enum { FORMAT_VERSION = 2 };

typedef enum { FROM_ARGUMENT, FROM_ATTRIBUTE, FROM_DATASET } Provenance;

typedef struct Entry {
    const char *name;
    Provenance provenance;
    const char *text;   /* of an argument */
    const Array *array; /* of one that is in memory */
    const char *prefix; /* for messages: "input.h5: ", or empty */
    const char *origin; /* the prefix and the name */
    struct Entry *next;
} Entry;

typedef struct Text {
    const char *text;
    struct Text *next;
} Text;

typedef struct {
    Pool pool;        /* owns everything below, and every array opened for the job */
    const char *path; /* of the input if it is HDF5, or NULL */
    hid_t file;
    Comm *comm;      /* the ranks that open its tables together, or NULL */
    bool plain;      /* the input names no workload, so it is only data */
    bool ours;       /* this program wrote the input */
    bool allow_code; /* that the input holds or names */
    bool debug_model;
    bool only_help; /* it is not going to run, so it need not be whole */
    Entry *entries;
    struct Table *tables;
    const struct Coding *missing; /* how its arrays may mark gaps, or NULL */
    Text *files;                  /* every file that is read, so that none is overwritten */
    Text *vouched;                /* code that it may hold without allow_code */
    Text *warnings;               /* held back until the job is known to be sound */
    Text *remarks;                /* for start-up: how the job was understood */
} Job;

/* `assignments` are `name=value` texts, which must outlast the job. Close it even if this fails. */
LOCAL Status job_open(Job *job, const char *path, char *const *assignments, int count);
LOCAL void job_close(Job *job);
#define SCOPED_JOB __attribute__((cleanup(job_close))) Job

/* Adds one more. A zeroed job has none. */
LOCAL Status job_assign(Job *job, const char *assignment);

/* The same for an array in memory, whose `origin` is its name. */
LOCAL Status job_give_array(Job *job, const Array *array);

/* The entry that counts for a name, or NULL: the last argument, else the file's. */
LOCAL const Entry *job_find(const Job *job, const char *name);
LOCAL bool job_has_argument(const Job *job, const char *name);

/* Opens a file's entry; the job closes it. */
LOCAL Status job_object(Job *job, const Entry *entry, hid_t *object);
/* An entry's value as text. */
LOCAL Status job_text(Job *job, const Entry *entry, const char **text);
/* A number that the job must have. */
LOCAL Status job_real(Job *job, const char *name, double *value);
LOCAL Status job_integer(Job *job, const char *name, int64_t *value);
/* Makes a path that an entry gave usable from here: those in a file start from that file's folder. */
LOCAL Status job_path(Job *job, const Entry *entry, const char *written, const char **path);

LOCAL Status job_note_file(Job *job, const char *path);
/* Whether the job reads this file: under any name, or through a link or a virtual dataset that is open. */
LOCAL bool job_reads(const Job *job, const char *path);

LOCAL Status job_vouch(Job *job, const char *code);
LOCAL bool job_vouches(const Job *job, const char *code);

LOCAL Status job_warn(Job *job, const char *format, ...) PRINTF_LIKE(2);
LOCAL void job_print_warnings(const Job *job);
LOCAL Status job_remark(Job *job, const char *format, ...) PRINTF_LIKE(2);

/* Reads so many numbers from an attribute of /run, and says whether the input has them. */
LOCAL bool job_run_numbers(const Job *job, const char *name, hid_t type, int count, void *values);
/* The value that an input from this program has for a parameter, whatever the arguments say; or 0. */
LOCAL double job_stored_number(const Job *job, const char *name);
/* Reads all of a dataset that this program wrote, which must have `count` values. */
LOCAL Status job_read_dataset(const Job *job, const char *path, Element element, int64_t count, void *values);
