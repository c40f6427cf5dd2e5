/* What the library keeps for a caller from one call to the next. */
#pragma once
#include "engine/fourier/fourier.h"
#include "io/folder/folder.h"
#include "simgpu/simgpu.h"
#include "simulation/advance.h"

/* Memory that the caller was given. */
typedef struct Allocation {
    void *memory, *import; /* the second is the backend's handle, if it was imported */
    const Device *device;
    struct Allocation *next;
} Allocation;

struct simgpu {
    Machine machine;
    void *queue; /* the caller's stream */
    simgpu_callbacks callbacks;
    Team keeper; /* of the transforms' work area */
    Fourier fourier;
    Allocation *allocations;
    int64_t simulations; /* that it has created */

    const char *used;
    double seconds;
    Path folder;
};

/* Makes its card the thread's current one, which the caller may have changed, and sends warnings its way. */
LOCAL void context_enter(const simgpu *context);
/* Takes an allocation off the list, and frees it. */
LOCAL void context_release(Allocation **link);
/* The card whose memory a pointer is to, or NO_CARD. */
LOCAL int context_card_holding(const simgpu *context, const void *pointer);
/* Refuses memory that is on a card other than the device's. */
LOCAL Status context_check_card(const simgpu *context, const Device *device, const void *pointer);

static inline simgpu_status refuse_null(const char *what) {
    return (simgpu_status)FAIL(BAD_INPUT, "%s is NULL", what);
}
