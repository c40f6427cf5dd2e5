/* What bodies feel: each other through a softened pair law, and a fixed external potential. */
#pragma once
#include "api/types.h"

/* In the order of the `softening_kernel` parameter's choices. */
enum { KERNEL_PLUMMER, KERNEL_SPLINE };
enum { BODY_TYPES = 64, CLASS_BITS = 3, SOFTENING_CLASSES = 1 << CLASS_BITS };
/* The spline is Newton's law beyond so many softening lengths. */
#define SPLINE_REACH 2.8

/* Types with one length form a class. Lengths rise with the class, and a pair takes the larger. */
typedef struct {
    int kernel, classes;
    double lengths[SOFTENING_CLASSES];
    uint8_t class_of[BODY_TYPES];
} Softening;

/* Kernels are compiled for each of these, so that the first pays nothing for the others. */
typedef enum { ONE_PLUMMER, PLUMMER_BY_TYPE, SPLINE_BY_TYPE } PairLaw;

enum {
    EXTERNAL_PLUMMER,
    EXTERNAL_HERNQUIST,
    EXTERNAL_NFW,
    EXTERNAL_DISC,
    EXTERNAL_LOGARITHMIC,
    EXTERNAL_KINDS
};

typedef struct {
    int kind;
    double strength; /* G M, or v² */
    double a, b;     /* the second is the disc's thickness, or the flattening q */
} ExternalTerm;

enum { EXTERNAL_LIMIT = 24 };
typedef struct {
    int count;
    ExternalTerm terms[EXTERNAL_LIMIT];
} External;

typedef struct {
    double G;
    Softening softening;
    External external;
} GravityLaw;
