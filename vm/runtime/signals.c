#include "merapi/runtime/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "merapi/base/flags.h"
#include "merapi/base/lock.h"
#include "merapi/base/text.h"
#include "merapi/classes/calls.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/runtime/thread_dump.h"
#include "merapi/threads/waiting.h"

static _Atomic uint32_t pending[NSIG];
static _Atomic uint32_t arrivals; /* The dispatcher sleeps on this. */

static void count_signal(int number) {
    int saved_errno = errno;
    atomic_fetch_add(&pending[number], 1);
    atomic_fetch_add(&arrivals, 1);
    futex_wake(&arrivals, 1);
    errno = saved_errno;
}

/* Unlike SIG_IGN, a handler is not passed on to child processes. */
static void drop_signal(int number UNUSED) {
}

static sighandler_t install(int number, sighandler_t handler) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    struct sigaction previous;
    sigfillset(&action.sa_mask);
    return sigaction(number, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void signals_initialize(void) {
    install(SIGPIPE, drop_signal);
    install(SIGXFSZ, drop_signal);
    if (!flags.reduce_signal_usage)
        install(SIGQUIT, count_signal);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

MAY_COLLECT static void print_threads(struct thread *self) {
    TEXT(dump);
    thread_dump_append(self, &dump);
    thread_become_blocked(self); /* Standard output may be a full pipe. */
    IGNORE_RESULT(fputs(text_string(&dump), stdout));
    IGNORE_RESULT(fflush(stdout));
    thread_become_running(self);
}

MAY_COLLECT static void dispatch_to_java(struct thread *self, int number) {
    if (known_class_initialize(self, KNOWN_SIGNAL) &&
        call_method(self, known_method(METHOD_SIGNAL_DISPATCH), ARGUMENTS({.i = number}), NULL))
        return;
    TEXT(name);
    class_append_name(&name, object_class(exception_take(self)));
    IGNORE_RESULT(fprintf(stderr, "Warning: the handler of signal %d (%s) did not run: %s\n", number, strsignal(number),
                          text_string(&name)));
}

/* The process may have been started with these blocked, and some thread must take them. */
static void unblock_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGQUIT);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

MAY_COLLECT static void serve_pending(struct thread *self) {
    for (int number = 1; number < NSIG; number++) {
        for (uint32_t count = atomic_exchange(&pending[number], 0); count > 0; count--) {
            if (number == SIGQUIT)
                print_threads(self);
            else
                dispatch_to_java(self, number);
        }
    }
}

MAY_COLLECT static void run_dispatcher(struct thread *self) {
    if (!flags.reduce_signal_usage)
        unblock_signals();
    for (;;) {
        uint32_t seen = atomic_load(&arrivals);
        serve_pending(self);
        thread_become_blocked(self);
        futex_wait(&arrivals, seen, -1);
        thread_become_running(self);
    }
}

bool signals_start_dispatcher(struct thread *self) {
    return java_thread_start_service(self, "Signal Dispatcher", run_dispatcher);
}

static bool asks_for_shutdown(int number) {
    return number == SIGHUP || number == SIGINT || number == SIGTERM;
}

static bool is_reserved(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGQUIT ||
           (flags.reduce_signal_usage && asks_for_shutdown(number));
}

intptr_t signal_register(int number, intptr_t handler) {
    if (is_reserved(number))
        return SIGNAL_REFUSED;
    if (asks_for_shutdown(number) && is_ignored(number))
        return SIGNAL_IGNORE; /* As nohup and a shell's background jobs intend. */
    sighandler_t previous = install(number, handler == SIGNAL_DISPATCH ? count_signal : (sighandler_t)handler);
    return previous == count_signal ? SIGNAL_DISPATCH : (intptr_t)previous;
}

bool signal_raise(int number) {
    if (flags.reduce_signal_usage && (asks_for_shutdown(number) || number == SIGQUIT))
        return false;
    return !(asks_for_shutdown(number) && is_ignored(number)) && raise(number) == 0;
}

int signal_find(const char *name) {
    static const struct {
        const char *name;
        int number;
    } aliases[] = {{"IO", SIGIO}, {"IOT", SIGIOT}, {"CLD", SIGCHLD}};
    for (size_t i = 0; i < ARRAY_LENGTH(aliases); i++) {
        if (strcmp(aliases[i].name, name) == 0)
            return aliases[i].number;
    }
    for (int number = 1; number < NSIG; number++) {
        const char *abbreviation = sigabbrev_np(number);
        if (abbreviation && strcmp(abbreviation, name) == 0)
            return number;
    }
    return -1;
}
