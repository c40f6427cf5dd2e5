/* A parameter is declared once, as a row that points at a field of a struct. The row drives parsing, checks,
 * help and the attributes of the output. A table ends with {0}. */
#pragma once
#include "base/pool.h"
#include "base/text.h"

/* A parameter with no value has NaN, NO_INTEGER, NO_CHOICE, NULL or an empty list in its field. */
#define NO_INTEGER INT64_MIN
enum { NO_CHOICE = -1 };

enum { LIST_CAPACITY = 64 };
typedef struct {
    int count;
    double values[LIST_CAPACITY];
} List;

typedef enum {
    PARAMETER_REAL,
    PARAMETER_INTEGER,
    PARAMETER_CHOICE,
    PARAMETER_TEXT,
    PARAMETER_LIST,
    PARAMETER_FLAG
} ParameterKind;

typedef struct {
    const char *name; /* one that starts with _ is left out of the help */
    size_t offset;
    ParameterKind kind;
    bool transient;       /* resolved into others, and so never written out */
    bool incidental;      /* a job with another value is still the same job, to --resume */
    bool path;            /* text that names a file: in an input, it starts from that input's folder */
    bool integer;         /* a list of whole numbers */
    bool one_for_all;     /* a list that is written as a number if it has just one */
    bool late;            /* newer than some checkpoints, so a job's identity leaves out its default */
    bool yields;          /* to the same name in the job's own code, and so is read only after that */
    short length;         /* of a list; 0 for any */
    const char *fallback; /* the default, as a user would write it */
    const char *range;    /* see range.h */
    /* "first|second"; the field gets the index. For a real, one word that stands for 0. */
    const char *choices;
    /* It is ignored unless "name" has a value other than 0, or unless "name=first|second". */
    const char *needs;
    /* On the command line, it also cancels the file's value of this other parameter. */
    const char *replaces;
    const char *help;
} Parameter;

/* clang-format off */
#define PARAMETER_KIND(field)                                                                       \
    _Generic(field, double: PARAMETER_REAL, int64_t: PARAMETER_INTEGER, int: PARAMETER_CHOICE,        \
             const char *: PARAMETER_TEXT, List: PARAMETER_LIST, bool: PARAMETER_FLAG)
/* clang-format on */
#define PARAMETER_AS(label, Struct, field) \
    .name = (label), .offset = offsetof(Struct, field), .kind = PARAMETER_KIND(((Struct *)0)->field)
#define PARAMETER(Struct, field) PARAMETER_AS(#field, Struct, field)

/* NULL if the table has no such name. */
LOCAL const Parameter *parameter_find(const Parameter *table, const char *name);

/* Gives the field its default, or no value. */
LOCAL Status parameter_reset(const Parameter *parameter, void *config);
/* A text parameter keeps the pointer. */
LOCAL Status parameter_parse(const Parameter *parameter, const char *text, void *config);
LOCAL bool parameter_has_value(const Parameter *parameter, const void *config);

/* Appends what it takes, such as "a whole number, 0 or more", to a text in a buffer of `size` bytes. */
LOCAL void parameter_describe(const Parameter *parameter, char *text, size_t size);

/* Whether the job is in a mode that uses the parameter; see `needs`. */
LOCAL bool parameter_is_used(const Parameter *table, const Parameter *parameter, const void *config);

static inline const void *parameter_value(const Parameter *parameter, const void *config) {
    return (const char *)config + parameter->offset;
}

/* Of a flag or a choice. */
LOCAL bool parameter_has_default(const Parameter *parameter, const void *config);

/* The index of `name` in "first|second", or NO_CHOICE; and the other way round. */
LOCAL int choice_index(const char *choices, const char *name);
LOCAL Label choice_name(const char *choices, int index);
