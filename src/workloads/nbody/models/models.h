/* Model systems with G = M = 1. A body is a pure function of the seed, the count and its own index. */
#pragma once
#include "base/status.h"
#include "math/philox.h"
#include <stdbool.h>
#include <stdint.h>

#define MODEL_NAMES "plummer|hernquist|sphere|collision|universe"
/* The last is made on the devices, by cosmos/universe.c. */
typedef enum { PLUMMER, HERNQUIST, SPHERE, COLLISION, UNIVERSE } ModelKind;

typedef struct {
    ModelKind kind;
    int64_t count;
    uint64_t seed;
} Model;

typedef struct {
    double position[3], velocity[3], mass;
    int64_t type;
} ModelBody;

/* Velocities cost the most, so they are drawn only when asked for. */
LOCAL ModelBody model_body(const Model *model, int64_t index, bool with_velocity);

/* The fewest bodies that give every part one. */
enum { COLLISION_LEAST = 16 };

LOCAL void collision_body(int64_t count, int64_t index, Draws *draws, bool with_velocity, ModelBody *body);
