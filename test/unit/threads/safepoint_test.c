/* Safepoints and handshakes. A worker's `result` is odd exactly while it is between two places where it may stop. */
#include "test/unit/threads/fixtures.h"

enum { WORKER_COUNT = 4, ROUNDS = 40 };

static _Atomic bool is_over;
static struct worker workers[WORKER_COUNT];

static void take_step(struct worker *worker) {
    worker->result++;
    worker->result++;
}

static void step_and_poll(struct thread *self, struct worker *worker) {
    while (!is_over) {
        take_step(worker);
        poll_once(self);
    }
}

static void step_and_call_native(struct thread *self, struct worker *worker) {
    while (!is_over) {
        take_step(worker);
        thread_become_safe(self, THREAD_NATIVE);
        thread_become_running(self);
    }
}

static void start_workers(void) {
    is_over = false;
    for (size_t i = 0; i < WORKER_COUNT; i++)
        worker_start(&workers[i], i % 2 ? step_and_poll : step_and_call_native);
}

static void end_workers(void) {
    is_over = true;
    for (size_t i = 0; i < WORKER_COUNT; i++)
        worker_join(&workers[i]);
}

static int64_t sum_steps(void) {
    int64_t sum = 0;
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        assert_int_equal(workers[i].result % 2, 0);
        sum += workers[i].result;
    }
    return sum;
}

static void await_step(const struct worker *worker) {
    int64_t before = worker->result;
    while (worker->result == before)
        sched_yield();
}

TEST(no_thread_takes_a_step_during_a_safepoint) {
    struct thread *self = thread_current();
    start_workers();
    for (size_t round = 0; round < ROUNDS; round++) {
        safepoint_begin(self, "Test");
        int64_t steps = sum_steps();
        sched_yield();
        assert_int_equal(sum_steps(), steps);
        safepoint_end(self);
        await_step(&workers[round % WORKER_COUNT]);
    }
    end_workers();
}

TEST(nested_safepoints_count_as_one) {
    struct thread *self = thread_current();
    int64_t before = safepoint_totals(self).count;
    safepoint_begin(self, "Outer");
    safepoint_begin(self, "Inner");
    safepoint_end(self);
    assert_true(safepoint_is_active());
    safepoint_end(self);
    assert_false(safepoint_is_active());
    assert_int_equal(safepoint_totals(self).count, before + 1);
}

static void stay_in_native(struct thread *self, struct worker *worker) {
    thread_become_safe(self, THREAD_NATIVE);
    while (!is_over)
        sched_yield();
    worker->result = 1;
    thread_become_running(self);
    worker->result = safepoint_is_active() ? -1 : 2;
}

TEST(a_thread_in_native_code_runs_on_but_cannot_return) {
    struct thread *self = thread_current();
    is_over = false;
    worker_start(&workers[0], stay_in_native);
    safepoint_begin(self, "Test");
    is_over = true;
    AWAIT(workers[0].result != 0);
    AWAIT(workers[0].thread->state == THREAD_BLOCKED || workers[0].result != 1);
    assert_int_equal(workers[0].result, 1);
    safepoint_end(self);
    worker_join(&workers[0]);
    assert_int_equal(workers[0].result, 2);
}

static int64_t guarded_count;

static void count_in_safepoints(struct thread *self, struct worker *worker UNUSED) {
    for (size_t round = 0; round < ROUNDS; round++) {
        safepoint_begin(self, "Test");
        int64_t seen = guarded_count;
        sched_yield();
        guarded_count = seen + 1;
        safepoint_end(self);
    }
}

TEST(requesters_take_turns) {
    for (size_t i = 0; i < WORKER_COUNT; i++)
        worker_start(&workers[i], count_in_safepoints);
    end_workers();
    assert_int_equal(guarded_count, WORKER_COUNT * ROUNDS);
}

static void check_that_it_alone_stands_still(struct thread *target, void *context) {
    const struct worker *worker = context;
    int64_t steps = worker->result;
    assert_ptr_equal(target, worker->thread);
    assert_int_equal(steps % 2, 0);
    await_step(&workers[(worker - workers + 1) % WORKER_COUNT]);
    assert_int_equal(worker->result, steps);
}

TEST(a_handshake_stops_its_target_and_no_other) {
    start_workers();
    for (size_t round = 0; round < ROUNDS / 4; round++) {
        struct worker *worker = &workers[random_below(WORKER_COUNT)];
        assert_true(handshake(thread_current(), worker->thread, check_that_it_alone_stands_still, worker));
    }
    end_workers();
}

static void count_call(struct thread *target UNUSED, void *calls) {
    ++*(int *)calls;
}

TEST(a_handshake_reaches_the_caller_and_stopped_threads_but_not_detached_ones) {
    struct thread *self = thread_current();
    int calls = 0;
    start_workers();
    assert_true(handshake(self, self, count_call, &calls));
    safepoint_begin(self, "Test");
    assert_true(handshake(self, workers[0].thread, count_call, &calls));
    assert_true(thread_poll_is_armed(workers[0].thread));
    safepoint_end(self);
    end_workers();
    assert_false(handshake(self, workers[0].thread, count_call, &calls));
    assert_int_equal(calls, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_thread_takes_a_step_during_a_safepoint),
        cmocka_unit_test(nested_safepoints_count_as_one),
        cmocka_unit_test(a_thread_in_native_code_runs_on_but_cannot_return),
        cmocka_unit_test(requesters_take_turns),
        cmocka_unit_test(a_handshake_stops_its_target_and_no_other),
        cmocka_unit_test(a_handshake_reaches_the_caller_and_stopped_threads_but_not_detached_ones),
    };
    return cmocka_run_group_tests(tests, attach_main_thread, NULL);
}
