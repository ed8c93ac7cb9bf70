/* A waiting thread reads its interrupt flag and then waits on an event; an interrupter sets the flag and then signals
 * the event. So no interrupt is missed, and a signal that outlives its cause only makes a loop go round again. */
#include "merapi/threads/waiting.h"

#include "merapi/base/os.h"

struct thread_layout thread_layout;
_Atomic bool thread_delays_are_timed;

static struct thread_delays *delays_of(enum thread_status status, struct thread_delays *blocked,
                                       struct thread_delays *waited) {
    if (status == STATUS_BLOCKED)
        return blocked;
    return status & STATUS_BIT_WAITING ? waited : NULL;
}

static void add_present_delay(const struct thread *thread, struct thread_delays *blocked,
                              struct thread_delays *waited) {
    struct thread_delays *delays = delays_of(thread->status, blocked, waited);
    if (delays && thread->status_since)
        delays->nanos += os_nanos() - thread->status_since;
}

void thread_read_delays(const struct thread *thread, struct thread_delays *blocked, struct thread_delays *waited) {
    *blocked = thread->blocked;
    *waited = thread->waited;
    add_present_delay(thread, blocked, waited);
}

void thread_set_status(struct thread *thread, enum thread_status status) {
    add_present_delay(thread, &thread->blocked, &thread->waited);
    struct thread_delays *delays = delays_of(status, &thread->blocked, &thread->waited);
    if (delays) {
        delays->count++;
        thread->status_since = atomic_load_explicit(&thread_delays_are_timed, memory_order_relaxed) ? os_nanos() : 0;
    }
    atomic_store_explicit(&thread->status, status, memory_order_release);

    /* A thread that is attaching has no holder until its constructor has run. */
    struct object *holder =
        thread->carrier_thread ? object_load(thread->carrier_thread, thread_layout.holder_offset) : NULL;
    if (holder)
        atomic_store_explicit(&OBJECT_FIELD(_Atomic uint32_t, holder, thread_layout.status_offset), status,
                              memory_order_release);
}

static _Atomic uint8_t *interrupt_flag(const struct thread *self) {
    return &OBJECT_FIELD(_Atomic uint8_t, self->carrier_thread, thread_layout.interrupted_offset);
}

bool thread_is_interrupted(const struct thread *self) {
    return self->carrier_thread && atomic_load(interrupt_flag(self));
}

bool thread_take_interrupt(struct thread *self) {
    return thread_is_interrupted(self) && atomic_exchange(interrupt_flag(self), false);
}

void thread_wake_interrupted(struct thread *thread) {
    event_signal(&thread->wakeup);
    event_signal(&thread->permit);
}

bool thread_sleep(struct thread *self, int64_t nanos) {
    int64_t deadline = deadline_after(nanos);
    bool has_time_left = true;
    thread_set_status(self, STATUS_SLEEPING);
    while (has_time_left && !thread_is_interrupted(self)) {
        thread_become_blocked(self);
        has_time_left = event_wait(&self->wakeup, deadline);
        thread_become_running(self);
    }
    thread_set_status(self, STATUS_RUNNABLE);
    return !thread_take_interrupt(self);
}

void thread_park(struct thread *self, int64_t deadline) {
    if (event_take(&self->permit) || thread_is_interrupted(self))
        return;
    thread_set_status(self, deadline == NO_DEADLINE ? STATUS_PARKED : STATUS_PARKED_TIMED);
    thread_become_blocked(self);
    event_wait(&self->permit, deadline);
    thread_become_running(self);
    thread_set_status(self, STATUS_RUNNABLE);
}

void thread_unpark(struct thread *thread) {
    event_signal(&thread->permit);
}

void thread_forget_scoped_values(struct thread *self) {
    self->scoped_value_cache = NULL;
    /* No barrier: the frame that made the bindings holds them too. */
    if (self->current_thread)
        OBJECT_FIELD(volatile reference, self->current_thread, thread_layout.scoped_value_bindings_offset) = 0;
}
