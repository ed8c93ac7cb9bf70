/* Throwing from C.
 *
 * Making an exception can itself fail, by loading a class, allocating or running a constructor.
 *   [throw.ends]  Every such chain ends: each step uses stack, an exhausted stack gives a StackOverflowError that is
 *                 made without Java code, and a full heap gives an OutOfMemoryError that was made at boot. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "merapi/base/log.h"
#include "merapi/base/text.h"
#include "merapi/classes/backtrace.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "merapi/classes/objects.h"
#include "merapi/threads/waiting.h"

/* Threads share it. Java cannot change a throwable whose cause, trace and suppressed list are all null. */
static struct object **preallocated_error;
static struct object **preallocated_overhead_error;

void exit_during_boot(const char *format, ...) {
    TEXT(cause);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&cause, format, arguments);
    va_end(arguments);
    printf("Error occurred during initialization of VM\n%s\n", text_string(&cause));
    IGNORE_RESULT(fflush(NULL));
    _exit(1);
}

/* A throwable that no constructor has run on. The message may be NULL. */
MAY_THROW static struct object *bare_error_new(struct thread *self, enum known_class class, const char *message) {
    HANDLE_SCOPE(self);
    struct handle detail = handle_new(self, message ? string_from_text(self, message) : NULL);
    if (message && !handle_get(detail))
        return NULL;
    struct object *error = object_new(self, known_class(class));
    if (error)
        KNOWN_STORE(self, error, THROWABLE_DETAIL_MESSAGE, handle_get(detail));
    return error;
}

MAY_THROW static bool preallocate(struct thread *self, struct object ***root, const char *message) {
    struct object *error = bare_error_new(self, KNOWN_OUT_OF_MEMORY_ERROR, message);
    if (error)
        *root = root_table_add(heap_global_roots, error);
    return error != NULL;
}

bool throw_initialize(struct thread *self) {
    if (!known_class_initialize(self, KNOWN_OUT_OF_MEMORY_ERROR) ||
        !known_class_initialize(self, KNOWN_STACK_OVERFLOW_ERROR))
        return false;
    return preallocate(self, &preallocated_overhead_error, HEAP_OVERHEAD_MESSAGE) &&
           preallocate(self, &preallocated_error, HEAP_FULL_MESSAGE);
}

MAY_COLLECT static void throw_without_java(struct thread *self, enum known_class class, const char *message) {
    if (!preallocated_error)
        exit_during_boot("%s", message ? message : "The stack is too small");
    thread_forget_scoped_values(self);
    if (self->is_making_error) {
        self->pending_exception = *preallocated_error;
        return;
    }
    HANDLE_SCOPE(self);
    self->pending_exception = NULL;
    self->is_making_error = true;
    struct handle error = handle_new(self, bare_error_new(self, class, message));
    if (handle_get(error)) {
        IGNORE_RESULT(backtrace_fill(self, error)); /* The error is worth more than its trace. */
        self->pending_exception = handle_get(error);
    } else if (message && strcmp(message, HEAP_OVERHEAD_MESSAGE) == 0) {
        self->pending_exception = *preallocated_overhead_error;
    }
    self->is_making_error = false;
}

void throw_out_of_memory(struct thread *self, const char *message) {
    throw_without_java(self, KNOWN_OUT_OF_MEMORY_ERROR, message);
}

void throw_stack_overflow(struct thread *self) {
    throw_without_java(self, KNOWN_STACK_OVERFLOW_ERROR, NULL);
}

/* Runs a constructor that takes nothing or one object. */
MAY_THROW static struct object *throwable_construct(struct thread *self, struct class *class, const char *descriptor,
                                                    struct handle argument) {
    struct method *constructor = class_find_method(class, SYMBOL(INIT), symbol_from_text(descriptor));
    if (!constructor) {
        TEXT(name);
        class_append_name(&name, class);
        throw_new(self, KNOWN_NO_SUCH_METHOD_ERROR, "%s: method 'void <init>(%s)' not found", text_string(&name),
                  handle_get(argument) ? "java.lang.String" : "");
        return NULL;
    }
    HANDLE_SCOPE(self);
    struct handle throwable = handle_new(self, object_instantiate(self, class));
    if (!handle_get(throwable))
        return NULL;
    const union value arguments[] = {{.object = handle_get(throwable)}, {.object = handle_get(argument)}};
    return call_method(self, constructor, arguments, NULL) ? handle_get(throwable) : NULL;
}

MAY_THROW static struct object *throwable_new(struct thread *self, struct class *class, const char *message) {
    if (!preallocated_error)
        exit_during_boot("%s: %s", class->name->text, message ? message : "");
    log_info(LOG_EXCEPTIONS, "Exception <a '%s': %s>", class->name->text, message ? message : "");
    if (!message)
        return throwable_construct(self, class, "()V", NULL_HANDLE);
    HANDLE_SCOPE(self);
    struct handle detail = handle_new(self, string_from_text(self, message));
    return handle_get(detail) ? throwable_construct(self, class, "(Ljava/lang/String;)V", detail) : NULL;
}

/* Drops the pending exception, which the new one replaces. */
MAY_THROW static bool begin_throw(struct thread *self) {
    self->pending_exception = NULL;
    if (LIKELY(!stack_is_exhausted(self)))
        return true;
    throw_stack_overflow(self);
    return false;
}

void throw_class(struct thread *self, struct class *class, const char *message) {
    struct object *throwable = begin_throw(self) ? throwable_new(self, class, message) : NULL;
    if (throwable)
        self->pending_exception = throwable;
}

MAY_THROW static struct object *known_throwable_new(struct thread *self, enum known_class name, const char *message,
                                                    struct handle cause) {
    struct class *class = known_class_load(self, name);
    if (!class)
        return NULL;
    if (name == KNOWN_INVOCATION_TARGET_EXCEPTION) /* It keeps its cause in a field of its own. */
        return throwable_construct(self, class, "(Ljava/lang/Throwable;)V", cause);
    struct object *throwable = throwable_new(self, class, message);
    if (throwable && handle_get(cause))
        KNOWN_STORE(self, throwable, THROWABLE_CAUSE, handle_get(cause));
    return throwable;
}

MAY_COLLECT static void throw_known(struct thread *self, enum known_class class, const char *message,
                                    struct object *cause) {
    HANDLE_SCOPE(self);
    struct handle kept_cause = handle_new(self, cause);
    struct object *throwable = begin_throw(self) ? known_throwable_new(self, class, message, kept_cause) : NULL;
    if (throwable)
        self->pending_exception = throwable;
}

void throw_plain(struct thread *self, enum known_class class) {
    throw_known(self, class, NULL, NULL);
}

void throw_new(struct thread *self, enum known_class class, const char *format, ...) {
    TEXT(message);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    throw_known(self, class, text_string(&message), NULL);
}

void throw_wrapping(struct thread *self, enum known_class class, const char *format, ...) {
    TEXT(message);
    va_list arguments;
    va_start(arguments, format);
    if (format)
        text_vprintf(&message, format, arguments);
    va_end(arguments);
    throw_known(self, class, format ? text_string(&message) : NULL, self->pending_exception);
}

bool exception_is(struct thread *self, enum known_class class) {
    /* A class that is not loaded has no instances. */
    return known_classes[class] && object_is_instance(self->pending_exception, known_classes[class]);
}
