#include "workloads/nbody/integrators/hermite/group.h"
#include <assert.h>

Group group_of_one(const Neighbour *body) {
    Member own = {.body = body->body, .mass = fmax(body->mass, token_mass)};
    Group group = {.centre = own, .count = 1, .members = {own}};
    memcpy(group.centre.x, body->x, sizeof body->x);
    memcpy(group.centre.v, body->v, sizeof body->v);
    return group;
}

/* Makes the members, which are about any point that `centre` has, a group. */
static void find_centre(Group *group) {
    Member middle = {.body = INT32_MAX};
    for (const Member *member = group->members; member < group->members + group->count; ++member) {
        if (!is_token(member->mass)) middle.body = (int32_t)smaller(middle.body, member->body);
        middle.mass += member->mass;
        for (int c = 0; c < 3; ++c)
            middle.x[c] += member->mass * member->x[c], middle.v[c] += member->mass * member->v[c];
    }
    group->centre.body = middle.body;
    group->centre.mass = middle.mass;
    for (int c = 0; c < 3; ++c) {
        group->centre.x[c] += middle.x[c] /= middle.mass;
        group->centre.v[c] += middle.v[c] /= middle.mass;
        for (int k = 0; k < group->count; ++k)
            group->members[k].x[c] -= middle.x[c], group->members[k].v[c] -= middle.v[c];
    }
}

Group group_join(const Group *first, const Group *second) {
    assert(first->count + second->count <= GROUP_LIMIT);
    Group joined = *first;
    joined.stride = 0;
    for (int k = 0; k < second->count; ++k) {
        Member *member = &joined.members[joined.count++];
        *member = second->members[k];
        for (int c = 0; c < 3; ++c) {
            member->x[c] += second->centre.x[c] - first->centre.x[c];
            member->v[c] += second->centre.v[c] - first->centre.v[c];
        }
    }
    find_centre(&joined);
    return joined;
}

/* The two parts that turn fastest about each other are joined, until two are left. */
void group_split(const Group *group, Group parts[2]) {
    Group pieces[GROUP_LIMIT] = {0};
    for (int k = 0; k < group->count; ++k) {
        pieces[k] = (Group){.count = 1, .centre = group->members[k]};
        pieces[k].members[0] = (Member){.body = group->members[k].body, .mass = group->members[k].mass};
    }
    for (int left = group->count; left > 2; --left) {
        int first = 0, second = 1;
        double fastest = 0;
        for (int j = 1; j < left; ++j)
            for (int i = 0; i < j; ++i) {
                const Member *a = &pieces[i].centre, *b = &pieces[j].centre;
                double rate = (a->mass + b->mass) / cube(distance_between(a->x, b->x));
                if (rate > fastest && !is_token(a->mass + b->mass)) fastest = rate, first = i, second = j;
            }
        pieces[first] = group_join(&pieces[first], &pieces[second]);
        pieces[second] = pieces[left - 1];
    }
    for (int k = 0; k < 2; ++k) {
        parts[k] = pieces[k];
        for (int c = 0; c < 3; ++c)
            parts[k].centre.x[c] += group->centre.x[c], parts[k].centre.v[c] += group->centre.v[c];
    }
}

double group_extent(const Group *group) {
    double extent = 0;
    for (int j = 1; j < group->count; ++j)
        for (int i = 0; i < j; ++i)
            extent = fmax(extent, distance_between(group->members[i].x, group->members[j].x));
    return extent;
}

Elements group_orbit(const Group *group, double G) {
    const Member *pair = group->members;
    double x[3], v[3];
    for (int c = 0; c < 3; ++c) x[c] = pair[1].x[c] - pair[0].x[c], v[c] = pair[1].v[c] - pair[0].v[c];
    return elements_of(G * group->centre.mass, x, v);
}

double group_apocentre(const Group *group, double G) {
    if (group->count != 2) return INFINITY;
    Elements orbit = group_orbit(group, G);
    return orbit.a > 0 ? orbit.a * (1 + orbit.e) : INFINITY;
}

double group_kinetic(const Member *members, int count) {
    double twice = 0;
    for (int k = 0; k < count; ++k) twice += members[k].mass * square_of(members[k].v);
    return twice / 2;
}

double group_depth(const Member *members, int count, double G) {
    double depth = 0;
    for (int j = 1; j < count; ++j)
        for (int i = 0; i < j; ++i)
            depth += G * members[i].mass / distance_between(members[i].x, members[j].x) * members[j].mass;
    return depth;
}
