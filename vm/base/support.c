/* Stopping the VM. Nothing here allocates, since the heap may be what is broken. */
#include "merapi/base/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef void (*fatal_hook)(const char *message);

static _Atomic(fatal_hook) hook;

void fatal_set_hook(fatal_hook new_hook) {
    atomic_store(&hook, new_hook);
}

noreturn void fatal(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "Merapi: fatal error: %s\n", message);

    /* The hook runs once, so a failure inside it ends the process instead of recursing. */
    fatal_hook report = atomic_exchange(&hook, NULL);
    if (report)
        report(message);
    abort();
}

noreturn void exit_with_error(const char *format, ...) {
    fflush(stdout);
    fputs("Error: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _exit(1); /* Other threads may be running, so the libraries' destructors must not. */
}
