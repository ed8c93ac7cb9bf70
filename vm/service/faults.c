#include "merapi/service/faults.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "merapi/jit/engine.h"
#include "vm/service/crash_report.h"

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};

static void handle_fault(int number, siginfo_t *info, void *context) {
    struct thread *self = thread_current();
    if (self && engine_handle_fault(number, info, context))
        return;
    if (self && number == SIGBUS && self->fault_recovery)
        siglongjmp(*self->fault_recovery, 1);
    char message[64];
    snprintf(message, sizeof message, "SIG%s at address %p", sigabbrev_np(number), info->si_addr);
    crash_report(message, context);
    abort();
}

static void report_fatal(const char *message) {
    crash_report(message, NULL);
}

void faults_initialize(void) {
    /* Not deferred, because the jump out of a failed Unsafe access does not restore the signal mask. */
    struct sigaction action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART};
    for (size_t i = 0; i < ARRAY_LENGTH(fault_signals); i++)
        sigaction(fault_signals[i], &action, NULL);
    fatal_set_hook(report_fatal);
}
