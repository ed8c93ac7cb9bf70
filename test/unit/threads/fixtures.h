/* VM threads without a heap or a JDK. Only the main thread may assert, so the others leave what they saw in memory. */
#pragma once
#include <sched.h>

#include "merapi/threads/monitor.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"
#include "test/unit/base/fixtures.h"

/* Stands for a java.lang.Thread whose holder is null. */
struct thread_object {
    uint64_t header;
    reference holder;
    _Atomic uint8_t interrupted;
};

struct worker {
    void (*job)(struct thread *self, struct worker *worker);
    _Atomic(struct thread *) thread;
    struct thread_object object;
    pthread_t pthread;
    _Atomic int64_t result;
};

int attach_main_thread(void **state); /* A group's setup. */

/* Returns once the worker is attached. */
MAY_COLLECT void worker_start(struct worker *worker, void (*job)(struct thread *self, struct worker *worker));
MAY_COLLECT void worker_join(struct worker *worker);
void worker_interrupt(struct worker *worker);

/* What a loop of Java code does on each turn. */
MAY_COLLECT void poll_once(struct thread *self);
/* Gives the processor away, as a safe thread. */
MAY_COLLECT void yield_safely(struct thread *self);

#define AWAIT(condition) \
    while (!(condition)) \
    yield_safely(thread_current())
