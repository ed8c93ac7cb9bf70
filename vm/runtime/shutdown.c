#include "merapi/runtime/shutdown.h"

#include <stdlib.h>

#include "merapi/classes/calls.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/threads/safepoint.h"

static void (*exit_hook)(int status);

void shutdown_set_exit_hook(void (*hook)(int status)) {
    exit_hook = hook;
}

void shutdown_destroy(struct thread *self) {
    java_threads_await_last(self);
    exception_take(self);
    if (known_class_initialize(self, KNOWN_SHUTDOWN))
        IGNORE_RESULT(call_method(self, known_method(METHOD_SHUTDOWN_SHUTDOWN), NULL, NULL));
    thread_detach_last(self);
}

void shutdown_halt(struct thread *self, int status) {
    safepoint_begin(self, "Halt");
    if (exit_hook)
        exit_hook(status);
    exit(status);
}
