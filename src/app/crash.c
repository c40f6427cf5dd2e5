#include "app/crash.h"
#include "device/code.h"
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define MESSAGE(cause)                              \
    "simgpu-mpi: error: the model or kernel " cause \
    "; for a model, --debug-model names the line, the agent and the step\n"

/* A compiler that foresees a division by zero puts an illegal instruction in its place. */
static struct {
    int number;
    const char *message;
    struct sigaction before;
} faults[] = {{.number = SIGFPE, .message = MESSAGE("divided a whole number by zero")},
              {.number = SIGILL,
               .message = MESSAGE("did something undefined, such as dividing a whole number by zero")},
              {.number = SIGSEGV, .message = MESSAGE("went outside its memory, as by a wrong index")}};
enum { FAULTS = sizeof faults / sizeof *faults };

static uintptr_t instruction_of(const ucontext_t *context) {
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0;
#endif
}

/* Any other fault comes again once this returns, to the handler that it had before. */
static void on_fault(int number, siginfo_t *about, void *context) {
    static atomic_flag told = ATOMIC_FLAG_INIT;
    int k = 0;
    while (faults[k].number != number) ++k;
    bool sent = about->si_code <= 0;
    if (sent || !code_has_instruction(instruction_of(context))) {
        sigaction(number, &faults[k].before, NULL);
        if (sent) raise(number);
        return;
    }
    while (atomic_flag_test_and_set(&told)) pause();
    ssize_t written = write(STDERR_FILENO, faults[k].message, strlen(faults[k].message));
    (void)written;
    _exit(FAILED);
}

void crash_catch(void) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int k = 0; k < FAULTS; ++k) sigaction(faults[k].number, &action, &faults[k].before);
}
