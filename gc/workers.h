/* The workers of a pause. The thread that asked for the pause is worker 0, and starts each job alone. It calls
 * helpers only once the job has proved big enough to repay them, and never waits for one that has not joined: a
 * short pause costs no wake-up, and a helper that the OS schedules late costs nothing.
 *
 * A worker keeps its tasks on a private stack, with no atomic operation. When another is idle, it moves the oldest,
 * which lead to the most work, to its deque to be stolen.
 *   [workers.alone]  While `is_shared` is false no other worker runs. It changes only inside the calls below. */
#pragma once
#include "gc/deque.h"

struct worker {
    uint64_t *top; /* The stack is [bottom, top), inside [storage, end). */
    uint64_t *bottom;
    uint64_t *end;
    uint64_t *storage;
    int64_t credit; /* Work left before it looks whether others could help. */
    uint32_t index;
    bool is_shared;
    _Alignas(CACHE_LINE_SIZE) _Atomic uint32_t check_ins; /* Odd while it is working. */
    struct deque deque;
};

void workers_initialize(uint32_t count); /* Starts no thread. */
uint32_t workers_count(void);
struct worker *workers_leader(void);
/* While this is on, the leader runs every job without helpers. Change it only between jobs. */
void workers_set_serial(bool is_serial);
uint32_t workers_active(void); /* How many may take part in the next job. */
/* A zeroed array with an item for each worker, aligned to a cache line. It is never freed. */
void *workers_allocate_each(size_t item_size);

/* Runs a job, which ends when no worker is inside `work`. That may be called many times on each worker. It claims
 * what it can, and returns once worker_pop and worker_steal both fail. The leader's stack may already hold tasks. */
void workers_run(void (*work)(struct worker *worker));

void worker_grow(struct worker *worker, size_t count);
void worker_free_stack(struct worker *worker);
void worker_check_in(struct worker *worker, bool has_other_work);
/* Returns once the other has checked in again, or is not working: it has then seen all that the caller did before. */
void worker_await_check_in(struct worker *worker, uint32_t other);
bool worker_steal(struct worker *worker); /* Fills an empty stack from its own deque or another's. */

/* Makes room to store `count` tasks from the result on. The caller then sets `top`. */
static inline uint64_t *worker_reserve(struct worker *worker, size_t count) {
    if (UNLIKELY((size_t)(worker->end - worker->top) < count))
        worker_grow(worker, count);
    return worker->top;
}

static inline void worker_push(struct worker *worker, uint64_t task) {
    uint64_t *top = worker_reserve(worker, 1);
    *top = task;
    worker->top = top + 1;
}

static inline size_t worker_task_count(const struct worker *worker) {
    return (size_t)(worker->top - worker->bottom);
}

static inline bool worker_pop(struct worker *worker, uint64_t *task) {
    if (UNLIKELY(--worker->credit < 0))
        worker_check_in(worker, false);
    if (UNLIKELY(worker->top == worker->bottom))
        return false;
    *task = *--worker->top;
    return true;
}

/* Numbered pieces of a job, such as threads to scan, that workers take in turn. */
struct claims {
    _Atomic size_t next;
    size_t count;
    int64_t weight; /* Of one piece, in tasks. */
};

void claims_reset(struct claims *claims, size_t count, int64_t weight);
bool worker_claim(struct worker *worker, struct claims *claims, size_t *index);

/* A job of independent pieces that make no tasks. With a weight of 0 the leader does them all. */
void workers_for_each(size_t count, int64_t weight, void (*do_piece)(struct worker *worker, size_t index));
