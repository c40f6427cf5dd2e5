/* A few close bodies, which Hermite's scheme takes for one. Every rank follows every group, so all that is
 * done to one uses only operations that round alike everywhere. */
#pragma once
#include "api/hermite.h"
#include "base/status.h"
#include "math/binaries.h"

enum { GROUP_LIMIT = 6 };

/* In a group a tracer has a token mass, which no other body feels, so that it needs no formulas of its own.
 */
static const double token_mass = 0x1p-200;
static inline bool is_token(double mass) {
    return mass <= GROUP_LIMIT * token_mass;
}

typedef struct {
    int32_t body;
    double mass, x[3], v[3];
} Member;

/* Its members are about its centre of mass, which has the lowest row of those with mass. One alone is a
 * single body.
 */
typedef struct {
    Member centre;
    int count;
    Member members[GROUP_LIMIT];
    int64_t tick;  /* that the members are at */
    double stride; /* the last step in regularised time, or 0 */
    double reach;  /* how far its last search went */
} Group;

LOCAL Group group_of_one(const Neighbour *body);
/* The two must have no more than GROUP_LIMIT members together. */
LOCAL Group group_join(const Group *first, const Group *second);
/* Takes one of several members apart where it is weakest. */
LOCAL void group_split(const Group *group, Group parts[2]);

/* The greatest distance between members. */
LOCAL double group_extent(const Group *group);
/* How far they can get apart: a bound pair's apocentre, or else infinity. */
LOCAL double group_apocentre(const Group *group, double G);
/* Of a pair. */
LOCAL Elements group_orbit(const Group *group, double G);
/* The kinetic energy about the centre, and the size of the potential energy. */
LOCAL double group_kinetic(const Member *members, int count);
LOCAL double group_depth(const Member *members, int count, double G);

static inline double distance_between(const double a[3], const double b[3]) {
    return norm_of((double[]){a[0] - b[0], a[1] - b[1], a[2] - b[2]});
}
static inline double cube(double value) {
    return value * value * value;
}
