#include "merapi/runtime/signals.h"

#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "merapi/base/flags.h"
#include "merapi/classes/calls.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/threads/waiting.h"

static _Atomic int pending[NSIG];
static sem_t arrived;

static void count_signal(int number) {
    pending[number]++;
    sem_post(&arrived);
}

static void do_nothing(int number UNUSED) {
}

static sighandler_t install(int number, sighandler_t handler) {
    struct sigaction old;
    return sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, &old) ? SIG_ERR
                                                                                                       : old.sa_handler;
}

void signals_initialize(void) {
    sem_init(&arrived, 0, 0);
    install(SIGPIPE, do_nothing);
    install(SIGXFSZ, do_nothing);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static void dispatch(struct thread *self) {
    for (;;) {
        thread_become_blocked(self);
        sem_wait(&arrived);
        thread_become_running(self);
        for (int number = 1; number < NSIG; number++) {
            for (; pending[number] > 0; pending[number]--) {
                if (known_class_initialize(self, KNOWN_SIGNAL))
                    IGNORE_RESULT(
                        call_method(self, known_method(METHOD_SIGNAL_DISPATCH), ARGUMENTS({.i = number}), NULL));
                exception_take(self);
            }
        }
    }
}

bool signals_start_dispatcher(struct thread *self) {
    return java_thread_start_service(self, "Signal Dispatcher", dispatch);
}

static bool is_ignored_shutdown_signal(int number) {
    struct sigaction present;
    return (number == SIGHUP || number == SIGINT || number == SIGTERM) && !sigaction(number, NULL, &present) &&
           present.sa_handler == SIG_IGN;
}

intptr_t signal_register(int number, intptr_t handler) {
    if (number == SIGSEGV || number == SIGFPE || number == SIGILL || number == SIGQUIT)
        return SIGNAL_REFUSED;
    if (flags.reduce_signal_usage && (number == SIGHUP || number == SIGINT || number == SIGTERM))
        return SIGNAL_REFUSED;
    if (is_ignored_shutdown_signal(number))
        return SIGNAL_IGNORE;
    sighandler_t old = install(number, handler == SIGNAL_DISPATCH ? count_signal : (sighandler_t)handler);
    return old == count_signal ? SIGNAL_DISPATCH : (intptr_t)old;
}

bool signal_raise(int number) {
    return !is_ignored_shutdown_signal(number) && raise(number) == 0;
}

int signal_find(const char *name) {
    for (int number = 1; number < NSIG; number++)
        if (sigabbrev_np(number) && strcmp(sigabbrev_np(number), name) == 0)
            return number;
    return -1;
}
