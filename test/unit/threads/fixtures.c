#include "test/unit/threads/fixtures.h"

int attach_main_thread(void **state UNUSED) {
    thread_layout.holder_offset = offsetof(struct thread_object, holder);
    thread_layout.interrupted_offset = offsetof(struct thread_object, interrupted);
    thread_set_status(thread_attach(), STATUS_RUNNABLE);
    return 0;
}

static void *run_worker(void *argument) {
    struct worker *worker = argument;
    struct thread *self = thread_attach();
    self->carrier_thread = (struct object *)&worker->object;
    thread_set_status(self, STATUS_RUNNABLE);
    worker->thread = self;
    worker->job(self, worker);
    thread_detach(self);
    return NULL;
}

void worker_start(struct worker *worker, void (*job)(struct thread *self, struct worker *worker)) {
    *worker = (struct worker){.job = job};
    assert_int_equal(pthread_create(&worker->pthread, NULL, run_worker, worker), 0);
    AWAIT(worker->thread);
}

void worker_join(struct worker *worker) {
    struct thread *self = thread_current();
    thread_become_blocked(self);
    int error = pthread_join(worker->pthread, NULL);
    thread_become_running(self);
    assert_int_equal(error, 0);
}

void worker_interrupt(struct worker *worker) {
    worker->object.interrupted = true;
    thread_wake_interrupted(worker->thread);
}

void poll_once(struct thread *self) {
    if (thread_poll_is_armed(self))
        thread_serve_poll(self);
}

void yield_safely(struct thread *self) {
    thread_become_blocked(self);
    sched_yield();
    thread_become_running(self);
}
