/* Calling Java from C, and throwing from C. An exception is a pending value on the thread. */
#pragma once
#include "merapi/classes/known.h"

/* One value for each parameter, the receiver first. No safepoint comes before the callee has the arguments, so
 * they are raw pointers. Nothing is initialised or dispatched. `result` may be NULL. */
MAY_THROW bool call_method(struct thread *self, struct method *method, const union value *arguments,
                           union value *result);
/* Dispatches on the class of the receiver, which is not null. */
MAY_THROW bool call_virtual(struct thread *self, struct method *method, const union value *arguments,
                            union value *result);

/* call_method(self, method, ARGUMENTS({.object = handle_get(name)}, {.i = 1}), &result) */
#define ARGUMENTS(...) ((const union value[]){__VA_ARGS__})

/* Whether so little stack is left that C code must not start deep work. */
bool stack_is_exhausted(const struct thread *self);

/* Boot, once there is a current Thread. Until then, throwing ends the process with the exception's name. */
MAY_THROW bool throw_initialize(struct thread *self);
/* Prints that the VM could not start, and why, and ends the process with status 1. */
noreturn void exit_during_boot(const char *format, ...) PRINTF_FORMAT(1, 2);

/* Each leaves an exception pending: the one asked for, or whatever stopped it being made. */
MAY_COLLECT void throw_new(struct thread *self, enum known_class class, const char *format, ...) PRINTF_FORMAT(3, 4);
MAY_COLLECT void throw_plain(struct thread *self, enum known_class class); /* With no message. */
/* The pending exception becomes the cause. A NULL format gives no message. */
MAY_COLLECT void throw_wrapping(struct thread *self, enum known_class class, const char *format, ...)
    PRINTF_FORMAT(3, 4);
/* Runs the (String) constructor, or the plain one if the message is NULL. */
MAY_COLLECT void throw_class(struct thread *self, struct class *class, const char *message);
/* These two run no Java code. The first works in a full heap, and has a stack trace where it can. */
MAY_COLLECT void throw_out_of_memory(struct thread *self, const char *message);
MAY_COLLECT void throw_stack_overflow(struct thread *self);

static inline struct object *exception_take(struct thread *self) {
    struct object *exception = self->pending_exception;
    self->pending_exception = NULL;
    return exception;
}

MAY_COLLECT bool exception_is(struct thread *self, enum known_class class); /* Of the pending one, if any. */
