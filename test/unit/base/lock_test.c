#include "merapi/base/lock.h"

#include "merapi/base/os.h"
#include "test/unit/base/fixtures.h"

static struct lock outer = LOCK_INITIALIZER(LOCK_RANK_THREADS);
static struct lock inner = LOCK_INITIALIZER(LOCK_RANK_HEAP);
static struct condition changed = CONDITION_INITIALIZER;

TEST(a_scope_holds_its_lock_until_the_block_ends) {
    {
        LOCK_SCOPE(&outer);
        LOCK_SCOPE(&inner);
        assert_true(lock_is_held(&outer) && lock_is_held(&inner));
    }
    assert_false(lock_is_held(&outer) || lock_is_held(&inner));
}

static void *sees_lock_as_available(void *lock) {
    return lock_is_held(lock) || lock_try_acquire(lock) ? lock : NULL;
}

TEST(another_thread_neither_holds_nor_gets_a_held_lock) {
    LOCK_SCOPE(&outer);
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, sees_lock_as_available, &outer);
    pthread_join(thread, &result);
    assert_null(result);
}

static void lock_against_the_order(void) {
    lock_acquire(&inner);
    lock_acquire(&outer);
}

static void wait_against_the_order(void) {
    lock_acquire(&outer);
    lock_acquire(&inner);
    condition_wait_nanos(&changed, &outer, 1);
}

TEST(checked_builds_abort_on_a_lock_out_of_order) {
    if (!CHECKED_BUILD)
        skip();
    assert_aborts(lock_against_the_order, "taking a THREADS lock while holding a HEAP lock");
    assert_aborts(wait_against_the_order, "taking a THREADS lock while holding a HEAP lock");
}

TEST(trying_may_go_against_the_order) {
    LOCK_SCOPE(&inner);
    assert_true(lock_try_acquire(&outer));
    lock_release(&outer);
}

#define TURNS 2000
static int turn;

static void *take_turns(void *parity) {
    LOCK_SCOPE(&outer);
    for (int i = 0; i < TURNS; i++) {
        while (turn % 2 != *(int *)parity)
            condition_wait_nanos(&changed, &outer, INT64_MAX);
        turn++;
        condition_signal(&changed);
    }
    return NULL;
}

TEST(two_threads_take_turns_through_a_condition) {
    int parities[] = {0, 1};
    pthread_t thread;
    pthread_create(&thread, NULL, take_turns, &parities[1]);
    take_turns(&parities[0]);
    pthread_join(thread, NULL);
    assert_int_equal(turn, 2 * TURNS);
}

TEST(a_timed_wait_ends_with_the_lock_held) {
    LOCK_SCOPE(&outer);
    while (condition_wait_nanos(&changed, &outer, NANOS_PER_MILLI))
        continue;
    assert_true(lock_is_held(&outer));
}

static void *set_and_wake(void *word) {
    atomic_store((_Atomic uint32_t *)word, 1);
    futex_wake(word, 1);
    return NULL;
}

TEST(a_futex_sleeps_only_while_its_word_is_unchanged) {
    _Atomic uint32_t word = 0;
    assert_false(futex_wait(&word, 0, NANOS_PER_MILLI));
    assert_true(futex_wait(&word, 1, -1));
    pthread_t thread;
    pthread_create(&thread, NULL, set_and_wake, (void *)&word);
    while (word == 0)
        assert_true(futex_wait(&word, 0, -1));
    pthread_join(thread, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scope_holds_its_lock_until_the_block_ends),
        cmocka_unit_test(another_thread_neither_holds_nor_gets_a_held_lock),
        cmocka_unit_test(checked_builds_abort_on_a_lock_out_of_order),
        cmocka_unit_test(trying_may_go_against_the_order),
        cmocka_unit_test(two_threads_take_turns_through_a_condition),
        cmocka_unit_test(a_timed_wait_ends_with_the_lock_held),
        cmocka_unit_test(a_futex_sleeps_only_while_its_word_is_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
