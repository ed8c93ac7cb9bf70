#include "gc/workers.h"

#include "test/unit/base/fixtures.h"

enum { WORKER_COUNT = 4, DEEPEST = 17 };

static struct claims roots;
static uint64_t depth_of_roots;
static uint64_t leaves[WORKER_COUNT];
static bool was_shared;

/* A task is the depth of a binary tree. */
static void count_leaves(struct worker *worker) {
    size_t index;
    while (worker_claim(worker, &roots, &index))
        worker_push(worker, depth_of_roots);
    do {
        for (uint64_t depth; worker_pop(worker, &depth);) {
            leaves[worker->index] += depth == 0;
            for (int child = 0; depth > 0 && child < 2; child++)
                worker_push(worker, depth - 1);
        }
    } while (worker_steal(worker));
    if (worker->index == 0)
        was_shared = worker->is_shared;
}

static uint64_t run_job(size_t root_count, uint64_t depth) {
    claims_reset(&roots, root_count, 1);
    depth_of_roots = depth;
    workers_run(count_leaves);
    uint64_t total = 0;
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        total += leaves[i];
        leaves[i] = 0;
    }
    return total;
}

TEST(only_a_big_job_calls_helpers) {
    assert_int_equal(run_job(2, 5), 64);
    assert_false(was_shared);
    assert_int_equal(run_job(1, DEEPEST), 1 << DEEPEST);
    assert_true(was_shared);
}

TEST(a_job_ends_only_when_every_task_is_done) {
    for (int job = 0; job < 300; job++) {
        uint64_t depth = random_below(DEEPEST);
        size_t root_count = random_below((uint64_t)1 << (DEEPEST - depth));
        assert_int_equal(run_job(root_count, depth), root_count << depth);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_big_job_calls_helpers),
        cmocka_unit_test(a_job_ends_only_when_every_task_is_done),
    };
    workers_initialize(WORKER_COUNT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
