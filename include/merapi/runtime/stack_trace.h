/* Stack traces as Java code and thread dumps show them. */
#pragma once
#include "merapi/base/vector.h"
#include "merapi/classes/backtrace.h"

struct text;

/* A thread's frames, innermost first, without the hidden ones. A zeroed one is empty; VECTOR_FREE(&trace.frames). */
struct stack_trace {
    VECTOR(struct trace_frame) frames;
};

/* Appends at most `max_depth` frames, or all if it is negative. The target is the caller, or stopped. Reaches no
 * safepoint, so it can be a handshake's action. */
void stack_trace_capture(struct stack_trace *trace, const struct thread *target, int32_t max_depth);
/* A StackTraceElement[]. */
MAY_THROW struct object *stack_trace_to_array(struct thread *self, const struct stack_trace *trace);
/* Fills in a StackTraceElement. */
MAY_THROW bool stack_trace_fill_element(struct thread *self, struct handle element, struct trace_frame frame);
/* As in a thread dump: java.lang.Thread.run(java.base@25/Thread.java:1474). Reaches no safepoint. */
void stack_trace_append_frame(struct text *out, struct trace_frame frame);

/* Whether the search for a method's caller passes over this one: reflection and method handle adapters. */
bool method_is_call_adapter(const struct method *method);
