#include "app/progress.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Under mpirun a rank's standard error is a pipe to its parent, so the parent's is the one that people see.
 */
static bool on_terminal(void) {
    const char *terminal = getenv("TERM");
    if (!terminal || strcmp(terminal, "dumb") == 0) return false;
    if (!getenv("OMPI_COMM_WORLD_RANK")) return isatty(STDERR_FILENO);
    char target[32] = "";
    return readlink(label_print("/proc/%d/fd/2", getppid()).text, target, sizeof target - 1) > 0 &&
           strstr(target, "/dev/pts/") == target;
}

ProgressBar progress_start(int64_t first, int64_t last, const char *noun, const char *rate_unit) {
    ProgressBar progress = {.first = first,
                            .last = last,
                            .noun = noun,
                            .unit = rate_unit,
                            .bar = on_terminal(),
                            .start = clock_now()};
    progress.next = progress.start + (progress.bar ? 0.2 : 2);
    return progress;
}

void progress_update(ProgressBar *progress, int64_t step, double rate) {
    double now = clock_now(), elapsed = now - progress->start;
    if (now < progress->next || step == progress->last) return;
    double done = (double)(step - progress->first) / (double)(progress->last - progress->first);
    Label pace = label_print("%s, %s left", label_rate(rate, progress->unit).text,
                             label_duration(ceil(elapsed * (1 - done) / done)).text);
    if (progress->bar) {
        enum { WIDTH = 24 };
        char bar[WIDTH + 1] = "";
        memset(bar, '-', WIDTH);
        memset(bar, '#', (size_t)(done * WIDTH));
        log_passing("[%s] %2.0f%%, %s", bar, floor(100 * done), pace.text);
    } else {
        log_info("%s %" PRId64 " of %" PRId64 " (%.0f%%), %s", progress->noun, step, progress->last,
                 floor(100 * done), pace.text);
    }
    progress->next = now + (progress->bar ? 0.1 : fmin(elapsed, 600));
}
