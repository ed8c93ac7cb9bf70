/* Asynchronous signals. A handler only counts the signal; a Java thread, the dispatcher, acts on it. */
#pragma once
#include "merapi/threads/thread.h"

/* What the process needs before any Java code runs: it survives SIGPIPE and SIGXFSZ, catches SIGQUIT, and may open
 * as many files as its hard limit allows. Call it after the options are parsed. */
void signals_initialize(void);

/* Boot, after System.initPhase1. Signals that came earlier are served then. */
MAY_THROW bool signals_start_dispatcher(struct thread *self);

/* The codes by which jdk.internal.misc.Signal names handlers. Any other value is a C function. */
enum { SIGNAL_REFUSED = -1, SIGNAL_DEFAULT = 0, SIGNAL_IGNORE = 1, SIGNAL_DISPATCH = 2 };

intptr_t signal_register(int number, intptr_t handler); /* Returns the handler that it replaced. */
bool signal_raise(int number);                          /* False if the signal is left alone. */
int signal_find(const char *name);                      /* From a name without "SIG"; -1 if there is none. */
