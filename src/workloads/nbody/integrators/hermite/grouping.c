#include "workloads/nbody/integrators/hermite/grouping.h"

/* Perturbations, over that at which a group forms. Above the first it breaks up, and above the second it
 * takes in a neighbour if that helps. A pair is slowed down until it feels the third, and tides below the
 * last are left out. */
static const double breaking = 10, joining = 0.1, slowed = 3e-4, negligible = 1e-5;

/* To within a fifth. */
static double rough_cube_root(double value) {
    double root = ldexp(1, ilogb(value) / 3 + 1);
    while (cube(root) > value) root *= 0.84;
    return root;
}

static bool has_member(const Group *group, int32_t body) {
    for (int k = 0; k < group->count; ++k)
        if (group->members[k].body == body) return true;
    return false;
}

/* These perturbations are for a size of 1. */
static double tide_of(const Member *centre, double mass, const double x[3]) {
    return 2 * fmax(mass / centre->mass, 1) / cube(distance_between(centre->x, x));
}

static double outer_tide(const Grouping *rules, const Group *group) {
    return 2 * external_at(&rules->law->external, group->centre.x, NULL, 0).tide /
           (rules->law->G * group->centre.mass);
}

static double total_tide(const Grouping *rules, const Group *group, Surroundings found) {
    const Neighbourhood *around = found.around;
    double sum =
        outer_tide(rules, group) + (found.crowded ? 2 * NEIGHBOUR_LIMIT / cube(2 * around->radius) : 0);
    for (const Neighbour *other = around->near; other < around->near + around->count; ++other)
        if (!has_member(group, other->body)) sum += tide_of(&group->centre, other->mass, other->x);
    return sum;
}

/* How large it can get without breaking up. Of what is beyond the search, nothing is known. */
static double room_for(const Grouping *rules, const Group *group, Surroundings found) {
    double tide = total_tide(rules, group, found),
           room = isnormal(tide) ? rough_cube_root(breaking * rules->limit / tide)
                  : tide > 1     ? 0
                                 : INFINITY;
    return group->count < rules->total ? fmin(room, found.around->radius / 6) : room;
}

/* A pair whose whole orbit has room is as large as that orbit. */
static double size_within(const Grouping *rules, const Group *group, double room) {
    double apocentre = group_apocentre(group, rules->law->G);
    return apocentre < room ? apocentre : group_extent(group);
}

static double perturbation(const Grouping *rules, const Group *group, Surroundings found) {
    return total_tide(rules, group, found) * cube(size_within(rules, group, room_for(rules, group, found)));
}

double grouping_reach(const Grouping *rules, const Group *group) {
    if (group->count == 1) return 16 * rules->close;
    double size = size_within(rules, group, 64 * rules->close);
    return fmax(size * rough_cube_root(2 / (negligible * rules->limit)), rules->close);
}

bool grouping_find_tides(const Grouping *rules, const Group *group, Surroundings found, Tides *tides) {
    const Neighbourhood *around = found.around;
    double room = room_for(rules, group, found), apocentre = group_apocentre(group, rules->law->G),
           volume = cube(apocentre < room ? apocentre : fmin(fmax(room, group_extent(group)), 0x1p300)),
           least = negligible * rules->limit / volume, sum = outer_tide(rules, group);
    tides->count = 0;
    for (const Neighbour *other = around->near; other < around->near + around->count; ++other) {
        double tide = tide_of(&group->centre, other->mass, other->x);
        if (tide < least) continue;
        sum += tide;
        Neighbour *kept = &tides->perturbers[tides->count++];
        *kept = *other;
        /* The series of one with much shorter steps does not reach back so far. */
        for (int c = 0; c < 3 && other->level > around->own.level + 2; ++c)
            kept->a[c] = around->own.a[c], kept->j[c] = around->own.j[c];
    }
    tides->slow_down = 1;
    if (apocentre < room) {
        double period =
            2 * M_PI * sqrt(cube(group_orbit(group, rules->law->G).a) / (rules->law->G * group->centre.mass));
        tides->slow_down = fmax(fmin(slowed * rules->limit / (sum * volume), tides->time / period), 1);
    }
    return sum >= least || group->count > 2;
}

/* The greater perturbation of one of its two parts by the other. */
static double inner_perturbation(const Grouping *rules, const Group parts[2]) {
    double most = 0, apart = distance_between(parts[0].centre.x, parts[1].centre.x);
    for (int k = 0; k < 2; ++k)
        most = fmax(most, tide_of(&parts[k].centre, parts[1 - k].centre.mass, parts[1 - k].centre.x) *
                              cube(size_within(rules, &parts[k], apart)));
    return most;
}

static bool is_better_split(const Grouping *rules, const Group *group, Surroundings found) {
    Group parts[2];
    if (group->count < 3) return false;
    group_split(group, parts);
    return inner_perturbation(rules, parts) <
           fmax(joining * rules->limit, perturbation(rules, group, found)) / 4;
}

/* Block steps take a wide passage well enough. */
static bool is_worth_it(const Grouping *rules, const Group *group, Surroundings found) {
    if (group->count > 2 || group_apocentre(group, rules->law->G) < room_for(rules, group, found))
        return true;
    Elements orbit = group_orbit(group, rules->law->G);
    return (orbit.a > 0 && orbit.a < rules->close) || orbit.pericentre < rules->close / 16;
}

/* Takes in one neighbour after another, until the perturbation is below the goal. */
static bool grow(const Grouping *rules, Group *group, Surroundings found, double goal) {
    const Neighbourhood *around = found.around;
    for (;;) {
        const Neighbour *strongest = NULL;
        double most = 0;
        for (const Neighbour *other = around->near; other < around->near + around->count; ++other) {
            double tide = has_member(group, other->body) ? 0 : tide_of(&group->centre, other->mass, other->x);
            if (tide > most) most = tide, strongest = other;
        }
        if (!strongest || !strongest->current) return false;
        Group other = rules->open(rules->context, strongest);
        if (group->count + other.count > GROUP_LIMIT) return false;
        *group = group_join(group, &other);
        if (group_extent(group) > 2 * rules->close) return false;
        if (perturbation(rules, group, found) < goal)
            return is_worth_it(rules, group, found) && !is_better_split(rules, group, found);
    }
}

/* A part that the other would break up at once is taken apart too. */
static int take_apart(const Grouping *rules, const Group *group, Group next[GROUP_LIMIT]) {
    int count = 2;
    group_split(group, next);
    for (int k = 0; k < count; ++k) {
        double tide = 0;
        for (int other = 0; other < count; ++other)
            if (other != k) tide += tide_of(&next[k].centre, next[other].centre.mass, next[other].centre.x);
        if (!(tide * cube(group_extent(&next[k])) > breaking * rules->limit)) continue;
        Group parts[2];
        group_split(&next[k], parts);
        next[k--] = parts[0];
        next[count++] = parts[1];
    }
    return count;
}

int grouping_review(const Grouping *rules, const Group *group, Surroundings found, Group next[GROUP_LIMIT]) {
    next[0] = *group;
    if (group->count == 1) return grow(rules, next, found, rules->limit);
    if (is_better_split(rules, group, found)) return take_apart(rules, group, next);
    double felt = perturbation(rules, group, found);
    if (felt > joining * rules->limit &&
        grow(rules, next, found, fmin(felt / 2, breaking * rules->limit / 2)))
        return 1;
    bool gone = group->count == 2 && isinf(group_apocentre(group, rules->law->G)) &&
                group_extent(group) > 4 * rules->close;
    return felt > breaking * rules->limit || gone ? take_apart(rules, group, next) : 0;
}

double grouping_longest_step(const Grouping *rules, const Group *group, Surroundings found) {
    const Neighbourhood *around = found.around;
    double longest = INFINITY, G = rules->law->G, room = room_for(rules, group, found), heaviest = 0,
           second = 0;
    for (const Neighbour *other = around->near; other < around->near + around->count; ++other)
        if (!has_member(group, other->body))
            longest = fmin(longest, distance_between(other->x, group->centre.x) /
                                        distance_between(other->v, group->centre.v) / 4);
    if (group_apocentre(group, G) < room || isinf(room)) return longest;
    for (const Member *member = group->members; member < group->members + group->count; ++member) {
        second = fmax(second, fmin(heaviest, member->mass));
        heaviest = fmax(heaviest, member->mass);
    }
    /* Of several, one may leave at any time, about as fast as the second heaviest would with all that binds
     * them. */
    double energy =
               group_kinetic(group->members, group->count) - group_depth(group->members, group->count, G),
           extent = group_extent(group), free = fmax(1.5 * room - extent, extent / 4),
           speed2 = 4 * (group->count > 2 ? fabs(energy) : fmax(energy, 0)) / second +
                    2 * G * group->centre.mass / free;
    return fmin(longest, free / sqrt(speed2));
}
