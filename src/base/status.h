/* Errors. Code that fails records one message and returns a status; only the program's top level prints. */
#pragma once

#ifdef __clang__
#define MUST_USE __attribute__((warn_unused_result))
#else
#define MUST_USE [[nodiscard]]
#endif
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Each function that a header declares has one of these marks; inline ones are all local. Every rank of the
 * communicator or team that a collective one is given must call it, or else fail. */
#define COLLECTIVE
#define LOCAL

/* The values are the program's exit statuses. */
typedef enum MUST_USE Status {
    OK = 0,
    FAILED = 1,
    BAD_INPUT = 2,
    STOPPED = 75 /* early, with a checkpoint */
} Status;

enum { MESSAGE_LIMIT = 2048 };

/* Sets this thread's message. The arguments may include the old one. */
LOCAL void status_record(const char *format, ...) PRINTF_LIKE(1);
LOCAL const char *status_message(void);

/* The message names the cause and, where there is one, the remedy. */
#define FAIL(status, ...) (status_record(__VA_ARGS__), (Status)(status))

#define TRY(call)                        \
    do {                                 \
        Status tried_ = (call);          \
        if (tried_ != OK) return tried_; \
    } while (0)
