/* simgpu-mpi's engine as a library; docs/library.md is its manual.
 *
 * Every call returns when its work is done, and none prints or exits. Arrays are the caller's, row-major with
 * no gaps, in host or device memory. Device arrays are used in place, on the context's stream. A context
 * serves one thread at a time. Only the calls marked "collective" must be made by all of its ranks.
 *
 * `settings` are a workload's parameters as on the command line, such as "kernel=gaussian epsilon=2"; NULL is
 * none. */
#ifndef SIMGPU_H
#define SIMGPU_H
/* A program that does not use MPI needs no mpi.h. */
#ifdef __has_include
#if !__has_include(<mpi.h>) && !defined(SIMGPU_NO_MPI)
#define SIMGPU_NO_MPI
#endif
#endif
#ifndef SIMGPU_NO_MPI
#include <mpi.h>
#endif
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The values are the program's exit statuses. */
typedef enum { SIMGPU_OK = 0, SIMGPU_FAILED = 1, SIMGPU_BAD_INPUT = 2, SIMGPU_STOPPED = 75 } simgpu_status;

/* Why this thread's last failed call failed. */
const char *simgpu_message(void);
const char *simgpu_version(void);

/* Contexts */

typedef struct simgpu simgpu;

/* Under SIMGPU_AUTO, a call on host arrays whose GPU fails runs again on the CPU, where that rank's later
 * such calls run too. A call with any device array runs on the GPU or fails, and so does a live simulation
 * once it takes steps. */
typedef enum { SIMGPU_AUTO, SIMGPU_CPU, SIMGPU_CUDA } simgpu_backend_choice;
/* Or a CUDA device's number, which each call makes the thread's current one. */
enum { SIMGPU_ANY_CARD = -1 };

/* `ranks` is duplicated. SIMGPU_WORLD is all that the launcher started, or else this process alone. If MPI
 * has not been started, this starts it, and it ends with the process. Collective, like closing, which accepts
 * NULL and must follow the destroying of the context's simulations, fits and kernels. */
simgpu_status simgpu_open_world(simgpu_backend_choice backend, int card, simgpu **context);
/* For this process by itself, whatever started it. It makes no call of MPI. */
simgpu_status simgpu_open_alone(simgpu_backend_choice backend, int card, simgpu **context);
#ifdef SIMGPU_NO_MPI
#define SIMGPU_WORLD
#define simgpu_open(world, backend, card, context) simgpu_open_world(backend, card, context)
#else
#define SIMGPU_WORLD MPI_COMM_WORLD
simgpu_status simgpu_open(MPI_Comm ranks, simgpu_backend_choice backend, int card, simgpu **context);
simgpu_status simgpu_open_fortran(MPI_Fint ranks, simgpu_backend_choice backend, int card, simgpu **context);
#endif
void simgpu_close(simgpu *context);

/* This rank's number, and how many there are. */
int simgpu_rank(const simgpu *context);
int simgpu_ranks(const simgpu *context);

/* The number of the CUDA device that the context has, or -1 if it has none. Device arrays must be on it. */
int simgpu_card(const simgpu *context);

/* A cudaStream_t. At first it is NULL, CUDA's default stream. A CPU ignores it. */
simgpu_status simgpu_set_stream(simgpu *context, void *stream);

/* Each is optional, is called on the caller's thread, and must not call the library. */
typedef struct {
    /* Between bursts of steps, batches or iterations, on each rank that works. `total` is 0 while it is not
     * known. */
    void (*progress)(void *data, int64_t done, int64_t total);
    /* At the same places. If any such rank gives other than 0, the call ends on all with SIMGPU_STOPPED. */
    int (*cancel)(void *data);
    /* On each rank that finds cause for it. The text lasts only for the call. */
    void (*warning)(void *data, const char *text);
    void *data;
} simgpu_callbacks;
/* They are copied. NULL is none. */
simgpu_status simgpu_set_callbacks(simgpu *context, const simgpu_callbacks *callbacks);

/* Of the last call: "cpu" or "cuda", and the seconds that it computed, without copies to and from host
 * arrays. */
const char *simgpu_backend_used(const simgpu *context);
double simgpu_kernel_seconds(const simgpu *context);

/* Arrays */

/* Only live simulations and the calls on memory take the last. */
typedef enum { SIMGPU_F64, SIMGPU_F32, SIMGPU_I64 } simgpu_type;

/* `count` counts numbers, so a complex value is two. One with no data and no count stands for an optional
 * array left out. */
typedef struct {
    void *data;
    int64_t count;
    simgpu_type type;
} simgpu_array;

static inline simgpu_array simgpu_f64(const double *data, int64_t count) {
    simgpu_array array = {(void *)data, count, SIMGPU_F64};
    return array;
}
static inline simgpu_array simgpu_f32(const float *data, int64_t count) {
    simgpu_array array = {(void *)data, count, SIMGPU_F32};
    return array;
}
static inline simgpu_array simgpu_i64(const int64_t *data, int64_t count) {
    simgpu_array array = {(void *)data, count, SIMGPU_I64};
    return array;
}
static inline simgpu_array simgpu_none(void) {
    return simgpu_f64(NULL, 0);
}

/* Memory of the context's device, for callers that do not use CUDA themselves. */
simgpu_status simgpu_allocate(simgpu *context, simgpu_type type, int64_t count, simgpu_array *array);
/* Maps memory that Vulkan exported as an opaque file descriptor, and gives all its `bytes` as an array. On
 * success the descriptor is the library's. `dedicated` is whether the memory is a dedicated allocation. */
simgpu_status simgpu_import(simgpu *context, int descriptor, int64_t bytes, int dedicated, simgpu_type type,
                            simgpu_array *array);
/* Takes an array from either. Closing the context frees the rest. */
simgpu_status simgpu_free(simgpu *context, simgpu_array array);
simgpu_status simgpu_copy(simgpu *context, simgpu_array to, simgpu_array from);

/* Jobs */

/* Runs a job from the words of a command line, without the program's name. It catches no signals. Collective.
 */
simgpu_status simgpu_run(simgpu *context, int count, const char *const *words);
/* The last job's output folder, or "". */
const char *simgpu_folder(const simgpu *context);

/* Live simulations: any job, with no file or folder. All that take a simulation and give a status are
 * collective, and so is destroying it. */

typedef struct simgpu_simulation simgpu_simulation;
enum { SIMGPU_AXIS_LIMIT = 8 };

/* One of a job's arrays. Every rank passes all of it, unless it `is_part`, and reads only the rows that it
 * needs. */
typedef struct {
    const char *name;
    simgpu_array values;
    int axes; /* 0 for a run of numbers, which are rows as wide as the field's */
    int64_t shape[SIMGPU_AXIS_LIMIT];
    int is_complex;
    int is_part; /* for nbody: `shape` is the whole's, but `values` has only the rows after the lower ranks'
                  */
} simgpu_input;

/* Each part may be NULL. */
typedef struct {
    const char *settings;       /* with `workload`, unless the file names it */
    const simgpu_input *inputs; /* up to one with no name */
    const char *file;           /* an input, a result or a checkpoint of the program, or a saved simulation */
    /* Up to a NULL: more settings, which may hold blanks, and --allow-code, --balance, --comm or
     * --max-memory. */
    const char *const *words;
    /* Whether a job that takes no steps should keep its results on the GPU, as it does if an input is there.
     */
    int results_on_card;
} simgpu_job;

/* A job that takes steps has copied its inputs when this returns, and has its first forces or totals. Any
 * other reads them until it has finished. */
simgpu_status simgpu_create(simgpu *context, const simgpu_job *job, simgpu_simulation **simulation);
/* Accepts NULL. */
void simgpu_destroy(simgpu_simulation *simulation);

/* By so many more steps, to a step, or to a time. For a time between two steps, the last is shortened. */
simgpu_status simgpu_advance(simgpu_simulation *simulation, int64_t steps);
simgpu_status simgpu_advance_to_step(simgpu_simulation *simulation, int64_t step);
simgpu_status simgpu_advance_to_time(simgpu_simulation *simulation, double time);
/* Runs any job to the end that it was created with. */
simgpu_status simgpu_finish(simgpu_simulation *simulation);
int64_t simgpu_step(const simgpu_simulation *simulation);
double simgpu_time(const simgpu_simulation *simulation);

/* A name is that of a dataset or an attribute in the job's result.h5, were it to end now: "position",
 * "series/energy", "power", "dt" or "run/energy_error". A row is one index of the first axis. */
typedef struct {
    simgpu_type type;
    int axes; /* 0 for one number */
    int64_t shape[SIMGPU_AXIS_LIMIT];
    int is_complex, is_text;
    int64_t count;               /* of numbers */
    int64_t own_first, own_rows; /* this rank's part of the rows, for ranks that divide them */
} simgpu_layout;
simgpu_status simgpu_describe(simgpu_simulation *simulation, const char *name, simgpu_layout *layout);
/* Fills `values`, of any type, with whole rows from `first` on. Each rank may ask for any rows, or for none.
 */
simgpu_status simgpu_read(simgpu_simulation *simulation, const char *name, int64_t first,
                          simgpu_array values);
/* The same the other way, for a field of the state. Ranks give different rows, or the same with the same
 * values. What follows from the state is renewed before it is next read, advanced or saved. */
simgpu_status simgpu_write(simgpu_simulation *simulation, const char *name, int64_t first,
                           simgpu_array values);
/* These texts last until the simulation's next call. The second has every name, a line each. */
simgpu_status simgpu_read_text(simgpu_simulation *simulation, const char *name, const char **text);
simgpu_status simgpu_list_names(simgpu_simulation *simulation, const char **names);
/* Writes such a result. simgpu_create and the program go on from one of a job that takes steps. */
simgpu_status simgpu_save(simgpu_simulation *simulation, const char *path, int overwrite);

/* Workloads, as the program's --help lists them */

typedef struct simgpu_workload simgpu_workload;
/* NULL past the last. A simulation's own also has what its model declares, and lasts as long as it does. */
const simgpu_workload *simgpu_workload_at(int index);
const simgpu_workload *simgpu_workload_of(const simgpu_simulation *simulation);

/* Texts that do not apply are NULL. */
typedef struct {
    const char *name, *help;
    int takes_steps, takes_parts;
} simgpu_workload_info;
typedef struct {
    const char *name, *help;
    const char *kind;     /* real, integer, choice, text, list or flag */
    const char *fallback; /* the default, as a setting has it */
    const char *range;    /* such as "(0, inf)" */
    const char *choices;  /* "first|second" */
    const char *needs;    /* what it is used with */
    char takes[256];      /* the kind, range and choices in words: "a whole number, 0 or more" */
} simgpu_parameter_info;
typedef struct {
    const char *name, *help;
    const char *role; /* input, state or derived; only the state can be written */
    const char *unit, *range;
    const char *rows_of; /* of a derived field with a row for each item: the input that has them, or "" */
    simgpu_type type;
    int width;       /* of a row; 0 where that depends on the job */
    char takes[256]; /* in words, or "" for any numbers */
} simgpu_field_info;

simgpu_workload_info simgpu_workload_about(const simgpu_workload *workload);
/* Past the last, the name is NULL. */
simgpu_parameter_info simgpu_parameter_at(const simgpu_workload *workload, int index);
simgpu_field_info simgpu_field_at(const simgpu_workload *workload, int index);

/* Gravity */

/* The direct sum over all ranks' bodies, for this rank's: f64 [n,3] and [n]. `potential` is optional, and
 * `pairs` is the precision of the pair arithmetic. Collective. */
simgpu_status simgpu_gravity(simgpu *context, double G, double softening, simgpu_type pairs,
                             simgpu_array position, simgpu_array mass, simgpu_array acceleration,
                             simgpu_array potential);

/* Projection */

/* `points` and `screen` are [n,3] of one type; `weight` [n] and `image` [height,width] are f64. All but the
 * points are optional. The settings are the camera's. */
simgpu_status simgpu_project(simgpu *context, const char *settings, simgpu_array points, simgpu_array weight,
                             simgpu_array screen, simgpu_array image);

/* Fourier transforms */

typedef enum { SIMGPU_FORWARD, SIMGPU_INVERSE, SIMGPU_REAL_FORWARD, SIMGPU_REAL_INVERSE } simgpu_transform;

/* Of [batch, shape…] over its 1 to 3 last `dimensions`, as NumPy's fftn, ifftn, rfftn and irfftn; `shape` is
 * the real side's. A complex transform may be in place. A real one may not, and its inverse overwrites `in`.
 * Plans are kept. */
simgpu_status simgpu_fft(simgpu *context, simgpu_transform operation, int dimensions, const int64_t *shape,
                         int64_t batch, simgpu_array in, simgpu_array out);

/* Radial basis functions, all in f64 */

typedef struct simgpu_rbf simgpu_rbf;

/* Every rank passes the same `points` [n,dimensions], `values` [n,columns] and optional `smoothing` [1] or
 * [n]. With the setting `drifts=q`, the last q columns of the points and queries are drift. Collective. */
simgpu_status simgpu_rbf_fit(simgpu *context, const char *settings, int dimensions, int columns,
                             simgpu_array points, simgpu_array values, simgpu_array smoothing,
                             simgpu_rbf **fit);
/* At `queries` [m,dimensions], into `estimate` [m,columns] and, for a fit with_variance, the optional
 * `variance` [m]. With `realisations=N`, each estimate is followed by those N. */
simgpu_status simgpu_rbf_evaluate(simgpu_rbf *fit, simgpu_array queries, simgpu_array estimate,
                                  simgpu_array variance);
/* What the fit has found, by its name in a result: epsilon, smoothing (if it was chosen), residual and order;
 * for kriging, sill, range, nugget, and the variogram's distance, gamma, pairs, model_distance and model;
 * with cross_validate, error, rmse and mean_squared_z. `count` gets how many numbers it has, which may be 0.
 * It and `out` are optional. */
simgpu_status simgpu_rbf_read(simgpu_rbf *fit, const char *name, simgpu_array out, int64_t *count);
/* Accepts NULL. */
void simgpu_rbf_destroy(simgpu_rbf *fit);

/* Replaces each row of `sides` [k,order] by its solution. `matrix` [order,order] is symmetric and positive
 * definite, and may be overwritten. Only its entries [i][j] with j >= i are read. */
simgpu_status simgpu_solve(simgpu *context, int64_t order, simgpu_array matrix, simgpu_array sides);
/* out [rows,columns] = matrix [rows,centres] × weights [centres,columns]. With no centres it is zeros. */
simgpu_status simgpu_multiply(simgpu *context, int64_t rows, int64_t centres, int64_t columns,
                              simgpu_array matrix, simgpu_array weights, simgpu_array out);

/* Paths */

/* Fills `paths` [count, steps] for fgn, else [count, steps+1], with the paths from number `first` on, in its
 * own precision. `xi` is f64 [1] or [steps], for rbergomi. */
simgpu_status simgpu_paths(simgpu *context, const char *settings, simgpu_array xi, int64_t first,
                           int64_t count, simgpu_array paths);

/* Agent columns */

typedef struct simgpu_kernel simgpu_kernel;
/* Steps `count` rows, which start at row `first`. Threads call it at once on different rows. */
typedef void simgpu_function(void **columns, size_t count, int64_t first);

/* `source` is PTX or CUDA with `entry(real *column0, …, unsigned n)`, for a GPU; `function` is for a CPU, and
 * for a GPU that has no source, by way of the host. Either may be NULL. */
simgpu_status simgpu_kernel_create(simgpu *context, simgpu_type real, const char *source, const char *entry,
                                   simgpu_function *function, simgpu_kernel **kernel);
/* Steps equally long columns. Those in device memory stay there. */
simgpu_status simgpu_kernel_step(simgpu_kernel *kernel, int count, const simgpu_array *columns,
                                 int64_t steps);
/* Accepts NULL. */
void simgpu_kernel_destroy(simgpu_kernel *kernel);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
