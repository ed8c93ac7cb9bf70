/* Taking and giving up an inflated monitor, and its two queues. Recursion and the lock stack are monitor.c's. */
#pragma once
#include "merapi/threads/monitor.h"
#include "threads/monitor_table.h"

/* How long a thread spins for a lock before it sleeps, and the pauses before its second try. Trying more often would
 * keep taking the cache line from an owner that is about to lock again. */
enum { LOCK_SPIN_NANOS = 4000, LOCK_SPIN_GAP = 32 };

static inline bool monitor_try_acquire(struct thread *self, struct monitor *monitor) {
    uint64_t word = atomic_load_explicit(&monitor->word, memory_order_relaxed);
    return word <= MONITOR_FLAGS && atomic_compare_exchange_strong(&monitor->word, &word, word | self->lock_id);
}

MAY_COLLECT void monitor_acquire_contended(struct thread *self, struct monitor *monitor);
void monitor_wake_next(struct monitor *monitor);

static inline void monitor_release(struct thread *self, struct monitor *monitor) {
    if (UNLIKELY((atomic_fetch_sub(&monitor->word, self->lock_id) & MONITOR_FLAGS) == MONITOR_QUEUED))
        monitor_wake_next(monitor);
}

/* The caller is the owner, before and after. The first releases the monitor meanwhile, and is true if notified. */
MAY_COLLECT bool monitor_await_notification(struct thread *self, struct monitor *monitor, int64_t deadline,
                                            bool is_interruptible);
void monitor_notify_waiters(struct monitor *monitor, bool all);
