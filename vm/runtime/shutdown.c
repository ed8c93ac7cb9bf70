#include "merapi/runtime/shutdown.h"

#include <stdlib.h>

#include "merapi/classes/calls.h"
#include "merapi/gc/heap.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/threads/safepoint.h"

static void (*exit_hook)(int status);

void shutdown_set_exit_hook(void (*hook)(int status)) {
    exit_hook = hook;
}

/* Registering a hook loads Shutdown, so a program that has not loaded it has none. */
MAY_COLLECT static void run_hooks(struct thread *self) {
    self->pending_exception = NULL;
    if (known_classes[KNOWN_SHUTDOWN] && known_class_initialize(self, KNOWN_SHUTDOWN))
        IGNORE_RESULT(call_method(self, known_method(METHOD_SHUTDOWN_SHUTDOWN), NULL, NULL));
    self->pending_exception = NULL;
}

void shutdown_destroy(struct thread *self) {
    java_threads_await_last(self);
    run_hooks(self);
    java_thread_end(self);
    heap_log_at_exit();
    thread_detach_last(self);
}

void shutdown_halt(struct thread *self, int status) {
    safepoint_begin(self, "Exit");
    heap_log_at_exit();
    thread_become_safe(self, THREAD_NATIVE); /* The hook and the C library's exit handlers may use JNI. */
    if (exit_hook)
        exit_hook(status);
    exit(status);
}
