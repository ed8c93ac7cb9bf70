/* Stopping all threads, or one. The thread that asks does the work itself: there is no VM thread. */
#pragma once
#include "merapi/threads/thread.h"

/* Returns with every other thread safe. Other safepoints may run first. They nest on one thread. */
MAY_COLLECT void safepoint_begin(struct thread *self, const char *reason);
void safepoint_end(struct thread *self);
bool safepoint_is_active(void);

/* Runs `action` while `target` is stopped, on either thread. The action reaches no safepoint. The target may be the
 * caller. False if the target is no longer attached. */
MAY_COLLECT bool handshake(struct thread *self, struct thread *target,
                           void (*action)(struct thread *target, void *context), void *context);
