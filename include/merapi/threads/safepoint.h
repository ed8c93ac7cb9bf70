/* Stopping all threads, or one. The thread that asks does the work itself: there is no VM thread. */
#pragma once
#include "merapi/threads/thread.h"

/* Returns with every other thread safe. Other safepoints may run first. They nest on one thread. */
MAY_COLLECT void safepoint_begin(struct thread *self, const char *reason);
/* The same, unless another safepoint runs first: then the result is false and nothing is stopped. When many threads
 * find the heap full at once, this spares all but the first a safepoint of their own. */
MAY_COLLECT bool safepoint_begin_if_first(struct thread *self, const char *reason);
void safepoint_end(struct thread *self);
bool safepoint_is_active(void);

/* Sleeps for a moment, so that threads that were just stopped get back on a processor. */
MAY_COLLECT void threads_let_others_run(struct thread *self);

struct safepoint_totals {
    int64_t count;
    int64_t reaching_nanos;
    int64_t total_nanos;
};
MAY_COLLECT struct safepoint_totals safepoint_totals(struct thread *self);

/* Runs `action` for every thread, each while it is stopped. The action reaches no safepoint. */
MAY_COLLECT void handshake_all(struct thread *self, void (*action)(struct thread *target));

/* Runs `action` on the caller while `target` is stopped. The action reaches no safepoint. The target may be the caller.
 * False if the target is no longer attached. Hold threads_lock from finding the target, lest another take its place. */
MAY_COLLECT bool handshake(struct thread *self, struct thread *target,
                           void (*action)(struct thread *target, void *context), void *context);
