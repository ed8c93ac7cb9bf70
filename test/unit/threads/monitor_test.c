/* Locking, inflation, deflation and waiting, on objects that are a bare header. */
#include "test/unit/threads/fixtures.h"

enum { OBJECT_COUNT = 3 * LOCK_STACK_CAPACITY, WORKER_COUNT = 4, ROUNDS = 20000 };

static struct object objects[OBJECT_COUNT];
static struct object *const shared = &objects[0];
static struct worker workers[WORKER_COUNT];

static void enter(struct thread *self, struct object *object) {
    monitor_enter(self, (struct handle){&object});
}

static enum monitor_result wait_on(struct thread *self, struct object *object, int64_t nanos) {
    return monitor_wait(self, (struct handle){&object}, nanos, true);
}

static void deflate(struct thread *self) {
    safepoint_begin(self, "Test");
    monitors_deflate_idle();
    safepoint_end(self);
}

static int check_that_nothing_stays_locked(void **state UNUSED) {
    deflate(thread_current());
    assert_int_equal(monitors_count(), 0);
    for (size_t i = 0; i < OBJECT_COUNT; i++)
        assert_int_equal(object_header(&objects[i]) & HEADER_LOCK_MASK, HEADER_UNLOCKED);
    return 0;
}

TEST(recursive_locking_needs_no_monitor) {
    struct thread *self = thread_current();
    enter(self, shared);
    enter(self, shared);
    assert_int_equal(monitors_count(), 0);
    assert_true(monitor_exit(self, shared));
    assert_true(monitor_exit(self, shared));
    assert_false(monitor_exit(self, shared));
}

/* The order is unstructured, as JNI allows, and overflows the lock stack. */
TEST(holds_are_counted_and_hashes_kept_in_any_order_of_operations) {
    struct thread *self = thread_current();
    uint32_t holds[OBJECT_COUNT] = {0};
    uint32_t hashes[OBJECT_COUNT] = {0};
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t index = random_below(OBJECT_COUNT);
        struct object *object = &objects[index];
        uint64_t choice = random_below(20);
        if (choice < 8) {
            enter(self, object);
            holds[index]++;
        } else if (choice < 18) {
            assert_int_equal(monitor_exit(self, object), holds[index] > 0);
            holds[index] -= holds[index] > 0;
        } else if (choice == 18) {
            hashes[index] = hashes[index] ? hashes[index] : object_identity_hash(self, object);
            assert_int_equal(object_identity_hash(self, object), hashes[index]);
        } else {
            deflate(self);
        }
        assert_int_equal(monitor_is_held(self, object), holds[index] > 0);
    }
    monitors_exit_all(self);
}

static int64_t guarded_counts[2];

static void count_under_locks(struct thread *self, struct worker *worker) {
    for (size_t round = 0; round < ROUNDS; round++) {
        enter(self, &objects[round % 2]);
        int64_t seen = guarded_counts[round % 2];
        if (round % 1001 == 0)
            yield_safely(self);
        guarded_counts[round % 2] = seen + 1;
        worker->result += monitor_exit(self, &objects[round % 2]);
        if (round % 499 == 0)
            deflate(self);
        poll_once(self);
    }
}

TEST(exclusion_holds_while_monitors_come_and_go) {
    for (size_t i = 0; i < WORKER_COUNT; i++)
        worker_start(&workers[i], count_under_locks);
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        worker_join(&workers[i]);
        assert_int_equal(workers[i].result, ROUNDS);
    }
    assert_int_equal(guarded_counts[0] + guarded_counts[1], WORKER_COUNT * ROUNDS);
}

static void enter_and_exit(struct thread *self, struct worker *worker) {
    enter(self, shared);
    worker->result = monitor_exit(self, shared);
}

TEST(a_blocked_thread_names_the_object_and_its_owner) {
    struct thread *self = thread_current();
    enter(self, shared);
    worker_start(&workers[0], enter_and_exit);
    AWAIT(workers[0].thread->status == STATUS_BLOCKED);
    safepoint_begin(self, "Test");
    monitors_identify_owners();
    assert_ptr_equal(monitor_object(workers[0].thread->awaited_monitor), shared);
    assert_ptr_equal(monitor_owner(workers[0].thread->awaited_monitor), self);
    safepoint_end(self);
    assert_true(monitor_exit(self, shared));
    worker_join(&workers[0]);
    assert_true(workers[0].result);
}

TEST(only_the_owner_may_wait_or_notify) {
    struct thread *self = thread_current();
    assert_int_equal(wait_on(self, shared, 0), MONITOR_NOT_OWNER);
    assert_false(monitor_notify(self, shared, true));
}

TEST(a_wait_that_times_out_restores_every_hold) {
    struct thread *self = thread_current();
    enter(self, shared);
    enter(self, shared);
    assert_int_equal(wait_on(self, shared, 1), MONITOR_DONE);
    assert_true(monitor_exit(self, shared));
    assert_true(monitor_exit(self, shared));
    assert_false(monitor_exit(self, shared));
}

static void wait_once(struct thread *self, struct worker *worker) {
    enter(self, shared);
    worker->result = wait_on(self, shared, 0);
    monitor_exit(self, shared);
}

static void start_waiter(struct worker *worker) {
    worker_start(worker, wait_once);
    AWAIT(worker->thread->status == STATUS_WAITING);
}

TEST(notify_takes_the_longest_waiter_and_notify_all_the_rest) {
    struct thread *self = thread_current();
    for (size_t i = 0; i < WORKER_COUNT; i++)
        start_waiter(&workers[i]);
    deflate(self);
    enter(self, shared);
    assert_true(monitor_notify(self, shared, false));
    for (size_t i = 0; i < WORKER_COUNT; i++)
        assert_int_equal(workers[i].thread->status, i == 0 ? STATUS_BLOCKED : STATUS_WAITING);
    assert_true(monitor_notify(self, shared, true));
    assert_true(monitor_exit(self, shared));
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        worker_join(&workers[i]);
        assert_int_equal(workers[i].result, MONITOR_DONE);
    }
}

TEST(an_interrupted_waiter_does_not_swallow_a_notification) {
    struct thread *self = thread_current();
    start_waiter(&workers[0]);
    start_waiter(&workers[1]);
    enter(self, shared);
    worker_interrupt(&workers[0]);
    AWAIT(workers[0].thread->status == STATUS_BLOCKED);
    assert_true(monitor_notify(self, shared, false));
    assert_true(monitor_exit(self, shared));
    worker_join(&workers[0]);
    worker_join(&workers[1]);
    assert_int_equal(workers[0].result, MONITOR_INTERRUPTED);
    assert_false(workers[0].object.interrupted);
    assert_int_equal(workers[1].result, MONITOR_DONE);
}

static void move_shared(struct root_visitor *visitor UNUSED, struct object **slot) {
    objects[1].header = shared->header;
    shared->header = 0;
    *slot = &objects[1];
}

TEST(a_monitor_follows_its_object) {
    struct thread *self = thread_current();
    enter(self, shared);
    wait_on(self, shared, 1);
    deflate(self);
    monitors_visit_weak(&(struct root_visitor){move_shared});
    assert_true(monitor_is_held(self, &objects[1]));
    assert_true(monitor_exit(self, &objects[1]));
}

TEST(idle_monitors_do_not_pile_up_between_collections) {
    enum { MANY = 100000, DEPTH = 2 * LOCK_STACK_CAPACITY };
    static struct object many[MANY];
    struct thread *self = thread_current();
    for (size_t i = 0; i < MANY; i++) {
        enter(self, &many[i]);
        if (i >= DEPTH)
            assert_true(monitor_exit(self, &many[i - DEPTH]));
    }
    assert_in_range(monitors_count(), 1, MANY / 2);
    monitors_exit_all(self);
}

#define MONITOR_TEST(name) cmocka_unit_test_teardown(name, check_that_nothing_stays_locked)

int main(void) {
    const struct CMUnitTest tests[] = {
        MONITOR_TEST(recursive_locking_needs_no_monitor),
        MONITOR_TEST(holds_are_counted_and_hashes_kept_in_any_order_of_operations),
        MONITOR_TEST(exclusion_holds_while_monitors_come_and_go),
        MONITOR_TEST(a_blocked_thread_names_the_object_and_its_owner),
        MONITOR_TEST(only_the_owner_may_wait_or_notify),
        MONITOR_TEST(a_wait_that_times_out_restores_every_hold),
        MONITOR_TEST(notify_takes_the_longest_waiter_and_notify_all_the_rest),
        MONITOR_TEST(an_interrupted_waiter_does_not_swallow_a_notification),
        MONITOR_TEST(a_monitor_follows_its_object),
        MONITOR_TEST(idle_monitors_do_not_pile_up_between_collections),
    };
    return cmocka_run_group_tests(tests, attach_main_thread, NULL);
}
