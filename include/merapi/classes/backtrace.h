/* Backtraces: what a Throwable remembers of the stack. Most are never read, so making one only copies a body and a
 * bci for each frame into an int[]; names and line numbers are looked up when someone asks.
 *   [backtrace.alive]  A backtrace keeps the classes of its frames alive. If any could be unloaded, the
 *                      backtrace is an Object[]: the int[], then a mirror for each such arena. */
#pragma once
#include "merapi/threads/thread.h"

struct trace_frame {
    uint32_t body; /* A metadata address. */
    int32_t bci;
};

static inline struct trace_frame trace_frame_of(const struct frame *frame) {
    return (struct trace_frame){(uint32_t)(uintptr_t)frame->body, frame->bci == BCI_ENTRY ? 0 : frame->bci};
}

static inline struct body *trace_frame_body(struct trace_frame frame) {
    return (struct body *)(uintptr_t)frame.body;
}

/* Whether stack traces leave the method's frames out. */
bool method_is_hidden(const struct method *method);

/* Records the calling thread's stack in Throwable.backtrace and depth, without the throwable's own constructors.
 * Runs no Java code. If it throws OutOfMemoryError, the throwable is left with an empty trace. */
MAY_THROW bool backtrace_fill(struct thread *self, struct handle throwable);

/* These read the value of Throwable.backtrace, which is not null. The innermost frame is 0. */
int32_t backtrace_depth(const struct object *backtrace);
struct trace_frame backtrace_frame(const struct object *backtrace, int32_t index);
bool backtrace_top_is_hidden(const struct object *backtrace); /* A hidden frame threw, and not frame 0. */
