/* A monitor is never handed over: an exit frees it and wakes at most one thread, which competes with newcomers. So a
 * running thread does not wait for one that has yet to be scheduled. Notifying wakes nobody; it moves the waiter to
 * the queue of those entering, where the notifier's exit finds it.
 *   [monitor.progress]  If threads are queued, the monitor has an owner, or MONITOR_WAKING is set, or a thread is
 *                       on its way into monitor_wake_next. */
#include "threads/monitor_queue.h"

#include "merapi/threads/waiting.h"

enum waiter_state { WAITER_WAITING, WAITER_CANCELLED, WAITER_QUEUED, WAITER_WOKEN };

/* A thread's place in one of the queues. It lives on that thread's stack. */
struct waiter {
    struct cds_list_head link;
    struct thread *thread;
    struct monitor *monitor;
    _Atomic uint32_t state;
    bool shows_status; /* Waits for a class do not: to Java code such a thread is running. */
};

static struct waiter *take_first(struct cds_list_head *queue) {
    struct waiter *waiter = cds_list_first_entry(queue, struct waiter, link);
    cds_list_del_init(&waiter->link);
    return waiter;
}

static uint64_t own_flag(const struct waiter *waiter) {
    return atomic_load(&waiter->state) == WAITER_WOKEN ? MONITOR_WAKING : 0;
}

static bool try_acquire(void *context) {
    struct waiter *waiter = context;
    uint64_t word = atomic_load_explicit(&waiter->monitor->word, memory_order_relaxed);
    return word <= MONITOR_FLAGS &&
           atomic_compare_exchange_strong(&waiter->monitor->word, &word,
                                          (word & ~own_flag(waiter)) | waiter->thread->lock_id);
}

static bool spin_to_acquire(struct waiter *waiter) {
    return spin_until(&waiter->thread->lock_spins, LOCK_SPIN_NANOS, LOCK_SPIN_GAP, try_acquire, waiter);
}

/* Does nothing if the monitor has come free. One who was woken in vain keeps its place at the front. */
static void enqueue_if_owned(struct waiter *waiter) {
    struct monitor *monitor = waiter->monitor;
    LOCK_SCOPE(&monitor->queue_lock);
    uint64_t waking = own_flag(waiter);
    uint64_t word = atomic_load(&monitor->word);
    do {
        if (word <= MONITOR_FLAGS)
            return;
    } while (!atomic_compare_exchange_weak(&monitor->word, &word, (word & ~waking) | MONITOR_QUEUED));
    atomic_store(&waiter->state, WAITER_QUEUED);
    if (waking)
        cds_list_add(&waiter->link, &monitor->entering);
    else
        cds_list_add_tail(&waiter->link, &monitor->entering);
}

/* The thread is THREAD_BLOCKED: this touches the monitor alone. */
static void acquire_blocked(struct waiter *waiter) {
    for (;;) {
        while (atomic_load(&waiter->state) == WAITER_QUEUED)
            event_wait(&waiter->thread->wakeup, NO_DEADLINE);
        if (spin_to_acquire(waiter))
            return;
        enqueue_if_owned(waiter);
    }
}

static struct thread *dequeue_next(struct monitor *monitor) {
    LOCK_SCOPE(&monitor->queue_lock);
    bool is_last = monitor->entering.next == monitor->entering.prev;
    uint64_t expected = MONITOR_QUEUED;
    /* It fails if there is a new owner, whose exit will do the waking, or if another exit has done it. */
    if (!atomic_compare_exchange_strong(&monitor->word, &expected, MONITOR_WAKING | (is_last ? 0 : MONITOR_QUEUED)))
        return NULL;
    struct waiter *waiter = take_first(&monitor->entering);
    struct thread *thread = waiter->thread;
    atomic_store(&waiter->state, WAITER_WOKEN); /* From here on the waiter may be gone. */
    return thread;
}

void monitor_wake_next(struct monitor *monitor) {
    struct thread *thread = dequeue_next(monitor);
    if (thread)
        event_signal(&thread->wakeup);
}

static void show_status(const struct waiter *waiter, enum thread_status status) {
    if (waiter->shows_status)
        thread_set_status(waiter->thread, status);
}

void monitor_acquire_contended(struct thread *self, struct monitor *monitor) {
    /* A thread that is attaching, and so not yet alive, must not come out of here as runnable. */
    struct waiter waiter = {.thread = self, .monitor = monitor, .shows_status = self->status & STATUS_BIT_ALIVE};
    if (spin_to_acquire(&waiter))
        return;
    enum thread_status status = self->status;
    self->awaited_monitor = monitor;
    show_status(&waiter, STATUS_BLOCKED);
    thread_become_blocked(self);
    enqueue_if_owned(&waiter);
    acquire_blocked(&waiter);
    thread_become_running(self);
    show_status(&waiter, status);
    self->awaited_monitor = NULL;
}

/* Returns when notified, or with the wait cancelled. */
static bool sleep_until_notified(struct waiter *waiter, int64_t deadline, bool is_interruptible) {
    struct thread *self = waiter->thread;
    bool has_time_left = true;
    while (has_time_left && !(is_interruptible && thread_is_interrupted(self))) {
        thread_become_blocked(self);
        has_time_left = event_wait(&self->wakeup, deadline);
        thread_become_running(self);
        if (atomic_load(&waiter->state) != WAITER_WAITING)
            return true;
    }
    /* A notification that wins this race is not lost: the wait then ends normally. */
    uint32_t waiting = WAITER_WAITING;
    return !atomic_compare_exchange_strong(&waiter->state, &waiting, WAITER_CANCELLED);
}

bool monitor_await_notification(struct thread *self, struct monitor *monitor, int64_t deadline, bool is_interruptible) {
    struct waiter waiter = {.thread = self, .monitor = monitor, .shows_status = is_interruptible};
    self->awaited_monitor = monitor;
    show_status(&waiter, deadline == NO_DEADLINE ? STATUS_WAITING : STATUS_WAITING_TIMED);
    cds_list_add_tail(&waiter.link, &monitor->waiting);
    monitor_release(self, monitor);

    bool is_notified = sleep_until_notified(&waiter, deadline, is_interruptible);
    if (is_notified) {
        thread_become_blocked(self);
        acquire_blocked(&waiter);
        thread_become_running(self);
    } else {
        show_status(&waiter, STATUS_RUNNABLE);
        monitor_acquire_contended(self, monitor);
        cds_list_del(
            &waiter.link); /* Only an owner may. A notifier that came across it has left it linked to itself. */
    }
    show_status(&waiter, STATUS_RUNNABLE);
    self->awaited_monitor = NULL;
    return is_notified;
}

static bool notify(struct waiter *waiter) {
    uint32_t waiting = WAITER_WAITING;
    if (!atomic_compare_exchange_strong(&waiter->state, &waiting, WAITER_QUEUED))
        return false;
    show_status(waiter, STATUS_BLOCKED);
    LOCK_SCOPE(&waiter->monitor->queue_lock);
    cds_list_add_tail(&waiter->link, &waiter->monitor->entering);
    atomic_fetch_or(&waiter->monitor->word, MONITOR_QUEUED);
    return true;
}

void monitor_notify_waiters(struct monitor *monitor, bool all) {
    while (!cds_list_empty(&monitor->waiting)) {
        if (notify(take_first(&monitor->waiting)) && !all)
            return;
    }
}
