/* One word says all about the present job: its number, whether helpers may join, and how many workers are busy.
 *   [workers.idle]  A worker that is not busy has no task, and touches nothing of the job. So the job is over when
 *                   the last one leaves, even if idle helpers have not noticed yet. */
#include "gc/workers.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <urcu/urcu-memb.h>

#include "merapi/base/lock.h"
#include "merapi/base/log.h"
#include "merapi/base/memory.h"

enum {
    JOB_BUSY_MASK = 0x7ff,
    JOB_OPEN = 0x800,
    JOB_NUMBER_ONE = 0x1000,
    TASKS_BEFORE_HELP = 4096, /* About what waking a thread costs. */
    TASKS_BETWEEN_CHECKS = 64,
    FEWEST_TASKS_TO_SHARE = 3, /* Below this the work is a chain, which nobody can help with. */
    FIRST_STACK_TASKS = 4096,
    SPINS_BEFORE_NAP = 2000,
    NAP_NANOS = 100 * 1000,
    HELPER_STACK_SIZE = 1024 * 1024,
};

static struct {
    struct worker *workers;
    uint32_t count;
    uint32_t started; /* With the leader. */
    bool has_start_failed;
    bool is_serial;
    void (*work)(struct worker *worker);
    _Atomic uint32_t calls; /* Helpers sleep on it between jobs. */
    _Alignas(CACHE_LINE_SIZE) _Atomic uint32_t job;
    _Atomic uint32_t napping;
    _Alignas(CACHE_LINE_SIZE) _Atomic uint32_t hungry;
} pool;

void *workers_allocate_each(size_t item_size) {
    void *block = memory_allocate_zeroed(pool.count * item_size + CACHE_LINE_SIZE);
    return (void *)align_up((uintptr_t)block, CACHE_LINE_SIZE);
}

void workers_initialize(uint32_t count) {
    GUARANTEE(count > 0 && count <= JOB_BUSY_MASK, "the count of busy workers fits its field");
    pool.count = count;
    pool.workers = workers_allocate_each(sizeof(struct worker));
    pool.started = 1;
}

uint32_t workers_count(void) {
    return pool.count;
}

struct worker *workers_leader(void) {
    return &pool.workers[0];
}

void workers_set_serial(bool is_serial) {
    pool.is_serial = is_serial;
}

uint32_t workers_active(void) {
    return pool.is_serial ? 1 : pool.count;
}

void worker_grow(struct worker *worker, size_t count) {
    size_t held = worker_task_count(worker);
    size_t capacity = MAX(2 * (held + count), (size_t)FIRST_STACK_TASKS);
    if (held > 0)
        memmove(worker->storage, worker->bottom, held * sizeof(uint64_t));
    worker->storage = memory_reallocate(worker->storage, capacity * sizeof(uint64_t));
    worker->bottom = worker->storage;
    worker->top = worker->storage + held;
    worker->end = worker->storage + capacity;
}

void worker_free_stack(struct worker *worker) {
    memory_free(worker->storage);
    worker->storage = worker->bottom = worker->top = worker->end = NULL;
}

/* One deep graph must not keep its stack's memory for good. */
static void shrink_stack(struct worker *worker) {
    if (worker->end - worker->storage > FIRST_STACK_TASKS)
        worker_grow(worker, 0);
}

static bool is_open(uint32_t state, uint32_t job) {
    return (state & ~JOB_BUSY_MASK) == (job | JOB_OPEN);
}

static uint32_t job_of(uint32_t state) {
    return state & -(uint32_t)JOB_NUMBER_ONE;
}

static bool try_join(uint32_t job) {
    uint32_t state = atomic_load(&pool.job);
    while (is_open(state, job)) {
        if (atomic_compare_exchange_weak(&pool.job, &state, state + 1))
            return true;
    }
    return false;
}

/* The exchange publishes this worker's results to the leader, who reads the closed state. */
static void leave(void) {
    uint32_t state = atomic_load(&pool.job);
    uint32_t next;
    do {
        next = (state & JOB_BUSY_MASK) == 1 ? job_of(state) : state - 1;
    } while (!atomic_compare_exchange_weak(&pool.job, &state, next));
    if (!(next & JOB_OPEN) && atomic_load(&pool.napping) > 0)
        futex_wake(&pool.job, INT32_MAX);
}

static bool has_tasks_to_steal(void) {
    for (uint32_t i = 0; i < pool.count; i++) {
        if (deque_size(&pool.workers[i].deque) > 0)
            return true;
    }
    return false;
}

/* Returns true as a busy worker, or false once the job is over. */
static bool await_tasks(uint32_t job) {
    atomic_fetch_add(&pool.hungry, 1);
    bool has_joined = false;
    uint32_t state;
    for (uint32_t spins = 0; !has_joined && is_open(state = atomic_load(&pool.job), job); spins++) {
        if (has_tasks_to_steal()) {
            has_joined = try_join(job);
        } else if (spins < SPINS_BEFORE_NAP) {
            __builtin_ia32_pause();
        } else { /* The busy worker may need this very processor. */
            atomic_fetch_add(&pool.napping, 1);
            futex_wait(&pool.job, state, NAP_NANOS);
            atomic_fetch_sub(&pool.napping, 1);
        }
    }
    atomic_fetch_sub(&pool.hungry, 1);
    return has_joined;
}

static void take_part(struct worker *worker, uint32_t job) {
    do {
        worker->check_ins++;
        pool.work(worker);
        worker->check_ins++;
        ASSERT(worker_task_count(worker) == 0 && deque_size(&worker->deque) == 0, "[workers.idle]");
        shrink_stack(worker);
        leave();
    } while (worker->is_shared && await_tasks(job));
}

static noreturn void *helper_main(void *argument) {
    struct worker *worker = argument;
    char name[32];
    snprintf(name, sizeof name, "GC Thread#%u", worker->index);
    pthread_setname_np(pthread_self(), name);
    urcu_memb_register_thread(); /* Root providers may read lock-free tables. */
    for (;;) {
        uint32_t calls = atomic_load(&pool.calls);
        uint32_t job = job_of(atomic_load(&pool.job));
        if (try_join(job))
            take_part(worker, job);
        futex_wait(&pool.calls, calls, -1);
    }
}

/* A process that has run out of threads must still be able to collect, with the workers that it has. */
static void start_helpers(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, HELPER_STACK_SIZE);
    for (; pool.started < pool.count; pool.started++) {
        struct worker *worker = &pool.workers[pool.started];
        worker->index = pool.started;
        worker->is_shared = true;
        pthread_t thread;
        int error = pthread_create(&thread, &attributes, helper_main, worker);
        if (error != 0) {
            if (!pool.has_start_failed)
                log_warning(LOG_GC_TASK, "Cannot start GC Thread#%u: %s", worker->index, strerror(error));
            pool.has_start_failed = true;
            break;
        }
    }
    pthread_attr_destroy(&attributes);
}

static void call_helpers(struct worker *leader) {
    leader->is_shared = true;
    atomic_fetch_or(&pool.job, JOB_OPEN);
    atomic_fetch_add(&pool.calls, 1);
    futex_wake(&pool.calls, INT32_MAX);
    if (pool.started < pool.count)
        start_helpers();
}

static void share_oldest_tasks(struct worker *worker) {
    for (size_t count = worker_task_count(worker) / 2; count > 0; count--) {
        if (!deque_push(&worker->deque, *worker->bottom))
            return;
        worker->bottom++;
    }
}

void worker_check_in(struct worker *worker, bool has_other_work) {
    worker->credit = TASKS_BETWEEN_CHECKS;
    worker->check_ins += 2;
    bool has_spare_tasks = worker_task_count(worker) >= FEWEST_TASKS_TO_SHARE;
    if (!worker->is_shared) {
        if (workers_active() == 1)
            worker->credit = INT64_MAX;
        else if (has_spare_tasks || has_other_work)
            call_helpers(worker);
    } else if (has_spare_tasks && atomic_load_explicit(&pool.hungry, memory_order_relaxed) > 0 &&
               deque_size(&worker->deque) == 0) {
        share_oldest_tasks(worker);
    }
}

void worker_await_check_in(struct worker *worker, uint32_t other) {
    uint32_t seen = pool.workers[other].check_ins;
    for (uint32_t spins = 0; seen % 2 == 1 && pool.workers[other].check_ins == seen; spins++) {
        worker->check_ins += 2; /* The other may be waiting for us. */
        if (spins < SPINS_BEFORE_NAP)
            __builtin_ia32_pause();
        else
            sched_yield();
    }
}

static bool steal_half(struct worker *thief, struct deque *deque) {
    uint64_t task;
    for (size_t count = (deque_size(deque) + 1) / 2; count > 0 && deque_steal(deque, &task); count--)
        worker_push(thief, task);
    return worker_task_count(thief) > 0;
}

bool worker_steal(struct worker *worker) {
    if (!worker->is_shared)
        return false;
    uint64_t task;
    if (deque_pop(&worker->deque, &task)) {
        worker_push(worker, task);
        return true;
    }
    for (uint32_t i = 1; i < pool.count; i++) {
        if (steal_half(worker, &pool.workers[(worker->index + i) % pool.count].deque))
            return true;
    }
    return false;
}

void workers_run(void (*work)(struct worker *worker)) {
    struct worker *leader = workers_leader();
    leader->credit = TASKS_BEFORE_HELP;
    pool.work = work;
    uint32_t job = job_of(atomic_load(&pool.job)) + JOB_NUMBER_ONE;
    atomic_store(&pool.job, job + 1);
    take_part(leader, job);
    leader->is_shared = false;
}

void claims_reset(struct claims *claims, size_t count, int64_t weight) {
    atomic_store_explicit(&claims->next, 0, memory_order_relaxed);
    claims->count = count;
    claims->weight = weight;
}

bool worker_claim(struct worker *worker, struct claims *claims, size_t *index) {
    *index = atomic_load_explicit(&claims->next, memory_order_relaxed);
    if (*index >= claims->count)
        return false;
    if (worker->is_shared)
        *index = atomic_fetch_add_explicit(&claims->next, 1, memory_order_relaxed);
    else
        atomic_store_explicit(&claims->next, *index + 1, memory_order_relaxed);
    worker->credit -= claims->weight;
    if (worker->credit < 0)
        worker_check_in(worker, *index + 1 < claims->count);
    return *index < claims->count;
}

static struct claims piece_claims;
static void (*piece_function)(struct worker *worker, size_t index);

static void do_pieces(struct worker *worker) {
    for (size_t index; worker_claim(worker, &piece_claims, &index);)
        piece_function(worker, index);
}

void workers_for_each(size_t count, int64_t weight, void (*do_piece)(struct worker *worker, size_t index)) {
    claims_reset(&piece_claims, count, weight);
    piece_function = do_piece;
    workers_run(do_pieces);
}
