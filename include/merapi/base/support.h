/* What every file needs: the standard types, small helpers, the markers that signatures carry, and the ways to stop.
 *
 * There are three ways to stop. A broken invariant is ASSERT or GUARANTEE, a state that the VM cannot go on from is
 * fatal, and a mistake of the user's at start-up is exit_with_error, which writes no crash report. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdnoreturn.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate an argument twice, so that they can be constant expressions. */
#ifndef MIN
#define MIN(a, b) (((a) < (b)) ? (a) : (b))
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define KB ((size_t)1 << 10)
#define MB ((size_t)1 << 20)
#define GB ((size_t)1 << 30)

/* The function can reach a safepoint: raw object pointers die at the call. */
#define MAY_COLLECT
/* Implies MAY_COLLECT. On failure an exception is pending and the result is NULL or false. */
#define MAY_THROW __attribute__((__warn_unused_result__))
#define UNUSED __attribute__((__unused__)) /* After a parameter that a fixed signature imposes. */
#define EXPORTED __attribute__((__visibility__("default")))
#define PRINTF_FORMAT(format_index, first_argument) \
    __attribute__((__format__(__printf__, format_index, first_argument)))
#define CLEANUP(function) __attribute__((__cleanup__(function)))
/* Initial-exec storage is one load away, but all libraries of the process share about 1700 bytes of it. */
#define FAST_THREAD_LOCAL _Thread_local __attribute__((__tls_model__("initial-exec")))

#define CONCATENATE_EXPANDED(a, b) a##b
#define CONCATENATE(a, b) CONCATENATE_EXPANDED(a, b)

/* Drops a scalar result on purpose; gcc does not accept a plain cast to void for that. */
#define IGNORE_RESULT(expression) ((void)!(expression))

/* The alignment is a power of two. */
static inline uintptr_t align_down(uintptr_t value, uintptr_t alignment) {
    return value & ~(alignment - 1);
}

static inline uintptr_t align_up(uintptr_t value, uintptr_t alignment) {
    return align_down(value + alignment - 1, alignment);
}

/* Prints the message, calls the hook (the crash report) and aborts. */
noreturn void fatal(const char *format, ...) PRINTF_FORMAT(1, 2) __attribute__((__cold__));
void fatal_set_hook(void (*hook)(const char *message));

/* Prints "Error: " and the message on standard error, and ends the process with status 1. */
noreturn void exit_with_error(const char *format, ...) PRINTF_FORMAT(1, 2) __attribute__((__cold__));

#ifdef MERAPI_CHECKED
#define CHECKED_BUILD true
#else
#define CHECKED_BUILD false
#endif

/* Checked in every build. */
#define GUARANTEE(condition, reason) \
    (LIKELY(condition) ? (void)0 : fatal("%s:%d: %s does not hold: %s", __FILE__, __LINE__, #condition, reason))

/* Evaluated only in checked builds, but compiled in all. */
#define ASSERT(condition, reason)        \
    (!CHECKED_BUILD || LIKELY(condition) \
         ? (void)0                       \
         : fatal("%s:%d: %s does not hold: %s", __FILE__, __LINE__, #condition, reason))

#define UNREACHABLE() fatal("%s:%d: unreachable code was reached", __FILE__, __LINE__)
