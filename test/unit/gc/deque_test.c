#include "gc/deque.h"

#include <pthread.h>

#include "test/unit/base/fixtures.h"

enum { TASK_COUNT = 300000, THIEF_COUNT = 3 };

TEST(the_owner_takes_the_newest_and_a_thief_the_oldest) {
    static struct deque deque;
    uint64_t task;
    assert_false(deque_pop(&deque, &task));
    assert_false(deque_steal(&deque, &task));
    for (uint64_t i = 0; i < DEQUE_CAPACITY; i++)
        assert_true(deque_push(&deque, i));
    assert_false(deque_push(&deque, 0));
    for (uint64_t i = 0; i < DEQUE_CAPACITY / 2; i++) {
        assert_true(deque_steal(&deque, &task));
        assert_int_equal(task, i);
        assert_true(deque_pop(&deque, &task));
        assert_int_equal(task, DEQUE_CAPACITY - 1 - i);
    }
    assert_int_equal(deque_size(&deque), 0);
}

static struct deque shared;
static _Atomic bool is_over;
static uint8_t times_taken[TASK_COUNT]; /* Not atomic, so that a race detector checks the deque's ordering too. */

static void *steal_until_over(void *unused) {
    uint64_t task;
    while (!is_over) {
        if (deque_steal(&shared, &task))
            times_taken[task]++;
    }
    return unused;
}

static void pop_up_to(uint64_t count) {
    uint64_t task;
    while (count-- > 0 && deque_pop(&shared, &task))
        times_taken[task]++;
}

TEST(each_task_is_taken_once_however_thieves_race) {
    pthread_t thieves[THIEF_COUNT];
    for (size_t i = 0; i < THIEF_COUNT; i++)
        assert_int_equal(pthread_create(&thieves[i], NULL, steal_until_over, NULL), 0);
    for (uint64_t task = 0; task < TASK_COUNT; task++) {
        times_taken[task] = 1;
        while (!deque_push(&shared, task))
            pop_up_to(1);
        if (random_below(3) == 0)
            pop_up_to(random_below(5));
    }
    pop_up_to(DEQUE_CAPACITY);
    is_over = true;
    for (size_t i = 0; i < THIEF_COUNT; i++)
        pthread_join(thieves[i], NULL);
    for (size_t task = 0; task < TASK_COUNT; task++)
        assert_int_equal(times_taken[task], 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_owner_takes_the_newest_and_a_thief_the_oldest),
        cmocka_unit_test(each_task_is_taken_once_however_thieves_race),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
