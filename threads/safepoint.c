/* To stop a thread, the requester arms its poll, runs membarrier, and waits until its state is not THREAD_RUNNING.
 * The barrier stands in for a fence on every return from native code: afterwards, either the requester sees that the
 * thread is running, or the thread sees the armed poll before it touches anything.
 *   [poll.requester]  Only the holder of the list's lock arms and disarms polls. So a thread that sleeps through a
 *                     safepoint, or that the scheduler has not run since the last one, takes no part in it. */
#include "merapi/threads/safepoint.h"

#include <inttypes.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "merapi/base/lock.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"
#include "merapi/threads/waiting.h"
#include "threads/thread_list.h"

enum {
    ARRIVAL_SPIN_NANOS = 10000,
    /* A thread that goes into native code tells nobody, so the requester looks again at growing intervals. */
    FIRST_LOOK_NANOS = 20000,
    LONGEST_LOOK_NANOS = 1000000,
    BREATHING_NANOS = 100000,
};

static _Atomic(struct thread *) awaited_thread; /* The requester sleeps on this one's state. */
static _Atomic uint32_t resumptions;            /* Stopped threads sleep on this. */
static _Atomic uint32_t sleepers;
static _Atomic bool world_is_stopped;
static _Atomic uint32_t safepoints_ended;

/* Guarded by the list's lock. */
static struct {
    uint32_t depth;
    const char *reason;
    int64_t requested_at;
    int64_t reached_at;
    int64_t ended_at; /* Of the one before. */
    size_t runnable;  /* Other threads that had to be stopped. */
    struct spin_history spins;
    struct safepoint_totals totals;
} stop;

static _Thread_local int64_t resumed_others_at;

/* Registration takes microseconds while the process has one thread, and many milliseconds once it has two. A failure
 * shows at the first barrier. */
__attribute__((constructor)) static void register_membarrier(void) {
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
}

static void fence_all_threads(void) {
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
        fatal("the membarrier system call, which Merapi needs to stop threads, failed: %m");
}

void thread_become_blocked(struct thread *self) {
    thread_become_safe(self, THREAD_BLOCKED);
    if (LIKELY(!thread_poll_is_armed(self)))
        return;
    /* Pairs with the store in await_arrival: either we see that it waits for us, or its futex sees our state. */
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load(&awaited_thread) == self)
        futex_wake(&self->state, 1);
}

static void await_resumption(struct thread *self) {
    atomic_fetch_add(&sleepers, 1);
    for (uint32_t seen = atomic_load(&resumptions); thread_poll_is_armed(self); seen = atomic_load(&resumptions))
        futex_wait(&resumptions, seen, -1);
    atomic_fetch_sub(&sleepers, 1);
}

void thread_serve_poll(struct thread *self) {
    /* Acquire: pairs with the store in disarm, so we see what was done while we were stopped. */
    while (atomic_load_explicit(&self->poll, memory_order_acquire) == UINTPTR_MAX) {
        thread_become_blocked(self);
        await_resumption(self);
        atomic_store(&self->state, THREAD_RUNNING);
    }
}

void thread_set_stack_limit(struct thread *self, uintptr_t limit) {
    uintptr_t previous = self->stack_limit;
    self->stack_limit = limit;
    atomic_compare_exchange_strong(&self->poll, &previous, limit);
}

static void arm(struct thread *thread) {
    atomic_store_explicit(&thread->poll, UINTPTR_MAX, memory_order_relaxed);
}

static void disarm(struct thread *thread) {
    atomic_store_explicit(&thread->poll, thread->stack_limit, memory_order_release);
}

static bool has_arrived(void *thread) {
    /* Acquire: pairs with thread_become_safe. */
    return atomic_load_explicit(&((struct thread *)thread)->state, memory_order_acquire) != THREAD_RUNNING;
}

/* A thread that is slow to arrive is most often waiting for a processor, so the requester soon gives up its own. */
static void await_arrival(struct thread *thread) {
    if (spin_until(&stop.spins, ARRIVAL_SPIN_NANOS, 1, has_arrived, thread))
        return;
    atomic_store(&awaited_thread, thread);
    for (int64_t nanos = FIRST_LOOK_NANOS; !has_arrived(thread); nanos = MIN(2 * nanos, LONGEST_LOOK_NANOS))
        futex_wait(&thread->state, THREAD_RUNNING, nanos);
    atomic_store(&awaited_thread, NULL);
}

/* Unlocks before it wakes: those who wake may take our processor, and then want the lock. */
static void unlock_and_resume(void) {
    atomic_fetch_add(&resumptions, 1);
    threads_unlock();
    if (atomic_load(&sleepers) > 0) {
        futex_wake(&resumptions, INT32_MAX);
        resumed_others_at = os_nanos();
    }
}

void threads_let_others_run(struct thread *self) {
    thread_become_blocked(self);
    nanosleep(&(struct timespec){.tv_nsec = BREATHING_NANOS}, NULL);
    thread_become_running(self);
}

/* A thread that stops others in a loop would have them stopped again before they are back on a processor. */
static void let_others_breathe(struct thread *self) {
    if (!safepoint_is_active() && os_nanos() - resumed_others_at < BREATHING_NANOS)
        threads_let_others_run(self);
}

static void for_each_other(struct thread *self, void (*action)(struct thread *thread)) {
    for (size_t i = 0; i < threads_count(); i++) {
        if (threads_at(i) != self)
            action(threads_at(i));
    }
}

static void count_if_runnable(struct thread *thread) {
    stop.runnable += !has_arrived(thread);
}

static void stop_world(struct thread *self, const char *reason) {
    if (stop.depth++ > 0)
        return;
    stop.reason = reason;
    stop.requested_at = os_nanos();
    stop.runnable = 0;
    if (log_enabled(LOG_SAFEPOINT, LOG_LEVEL_INFO))
        for_each_other(self, count_if_runnable);
    for_each_other(self, arm);
    fence_all_threads();
    for_each_other(self, await_arrival);
    stop.reached_at = os_nanos();
    atomic_store_explicit(&world_is_stopped, true, memory_order_relaxed);
}

void safepoint_begin(struct thread *self, const char *reason) {
    let_others_breathe(self);
    threads_lock(self);
    stop_world(self, reason);
}

bool safepoint_begin_if_first(struct thread *self, const char *reason) {
    uint32_t ended = atomic_load(&safepoints_ended);
    let_others_breathe(self);
    threads_lock(self);
    if (atomic_load(&safepoints_ended) != ended) {
        threads_unlock();
        return false;
    }
    stop_world(self, reason);
    return true;
}

static void record_safepoint(int64_t leaving_at) {
    int64_t now = os_nanos();
    int64_t since_last = stop.requested_at - (stop.ended_at ? stop.ended_at : now - os_uptime_nanos());
    int64_t reaching = stop.reached_at - stop.requested_at;
    int64_t total = now - stop.requested_at;
    stop.ended_at = now;
    stop.totals.count++;
    stop.totals.reaching_nanos += reaching;
    stop.totals.total_nanos += total;
    log_info(LOG_SAFEPOINT,
             "Safepoint \"%s\", Time since last: %" PRId64 " ns, Reaching safepoint: %" PRId64
             " ns, At safepoint: %" PRId64 " ns, Leaving safepoint: %" PRId64 " ns, Total: %" PRId64
             " ns, Threads: %zu runnable, %zu total",
             stop.reason, since_last, reaching, leaving_at - stop.reached_at, now - leaving_at, total, stop.runnable,
             threads_count());
}

void safepoint_end(struct thread *self) {
    ASSERT(stop.depth > 0, "a safepoint has begun");
    if (--stop.depth > 0) {
        threads_unlock();
        return;
    }
    int64_t leaving_at = os_nanos();
    atomic_fetch_add(&safepoints_ended, 1);
    atomic_store_explicit(&world_is_stopped, false, memory_order_relaxed);
    for_each_other(self, disarm);
    record_safepoint(leaving_at);
    unlock_and_resume();
}

bool safepoint_is_active(void) {
    return atomic_load_explicit(&world_is_stopped, memory_order_relaxed);
}

struct safepoint_totals safepoint_totals(struct thread *self) {
    threads_lock(self);
    struct safepoint_totals totals = stop.totals;
    threads_unlock();
    return totals;
}

bool handshake(struct thread *self, struct thread *target, void (*action)(struct thread *target, void *context),
               void *context) {
    let_others_breathe(self);
    threads_lock(self);
    bool is_attached = thread_list_contains(target);
    if (!is_attached || target == self || stop.depth > 0) {
        if (is_attached)
            action(target, context);
        threads_unlock();
        return is_attached;
    }
    int64_t requested_at = os_nanos();
    arm(target);
    fence_all_threads();
    await_arrival(target);
    action(target, context);
    log_info(LOG_HANDSHAKE, "Handshake with thread %d, Total: %" PRId64 " ns", target->os_id,
             os_nanos() - requested_at);
    disarm(target);
    unlock_and_resume();
    return true;
}

void handshake_all(struct thread *self, void (*action)(struct thread *target)) {
    threads_lock(self);
    GUARANTEE(stop.depth == 0, "disarming would end the safepoint");
    action(self);
    for_each_other(self, arm);
    fence_all_threads();
    for (size_t i = 0; i < threads_count(); i++) {
        struct thread *target = threads_at(i);
        if (target == self)
            continue;
        await_arrival(target);
        action(target);
        disarm(target);
    }
    unlock_and_resume();
}
