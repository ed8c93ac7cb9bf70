/* The VM's own locks, conditions and futexes. They know nothing of safepoints: a thread that waits on one while it
 * may touch the heap holds up every safepoint.
 *   [lock.order]  A thread blocks only on a lock whose rank comes after that of every lock it holds. Checked builds
 *                 abort otherwise, so a possible deadlock shows without having to happen. */
#pragma once
#include <pthread.h>

#include "merapi/base/support.h"

/* Outermost first. */
#define FOR_EACH_LOCK_RANK(X) \
    X(SAFEPOINT)              \
    X(THREADS)                \
    X(CLASS_LOADER)           \
    X(MODULES)                \
    X(CLASS_HIERARCHY)        \
    X(COMPILER)               \
    X(HEAP)                   \
    X(MONITORS)               \
    X(STRING_TABLE)           \
    X(ROOT_TABLE)             \
    X(CODE_CACHE)             \
    X(SYMBOL_TABLE)           \
    X(ARENA)                  \
    X(LEAF)

#define AS_LOCK_RANK(name) LOCK_RANK_##name,
enum lock_rank { FOR_EACH_LOCK_RANK(AS_LOCK_RANK) LOCK_RANK_COUNT };
#undef AS_LOCK_RANK

/* Not recursive. It needs no destruction. */
struct lock {
    pthread_mutex_t mutex;
    _Atomic(pthread_t) owner; /* Zero when free. */
    enum lock_rank rank;
};

#define LOCK_INITIALIZER(lock_rank) \
    { .mutex = PTHREAD_MUTEX_INITIALIZER, .rank = (lock_rank) }

void lock_initialize(struct lock *lock, enum lock_rank rank);
void lock_acquire(struct lock *lock);
bool lock_try_acquire(struct lock *lock); /* Cannot deadlock, so it may go against the order. */
void lock_release(struct lock *lock);
bool lock_is_held(const struct lock *lock); /* By the calling thread. */

static inline struct lock *lock_scope_enter(struct lock *lock) {
    lock_acquire(lock);
    return lock;
}

static inline void lock_scope_leave(struct lock *const *lock) {
    lock_release(*lock);
}

/* Holds the lock until the end of the enclosing block. */
#define LOCK_SCOPE(pointer)   \
    CLEANUP(lock_scope_leave) \
    __attribute__((__unused__)) struct lock *CONCATENATE(lock_scope_, __LINE__) = lock_scope_enter(pointer)

/* A zeroed condition is ready too. Waits can end spuriously. */
struct condition {
    pthread_cond_t variable;
};

#define CONDITION_INITIALIZER \
    { PTHREAD_COND_INITIALIZER }

void condition_initialize(struct condition *condition);
void condition_wait(struct condition *condition, struct lock *lock);
bool condition_wait_nanos(struct condition *condition, struct lock *lock, int64_t nanos); /* False: timed out. */
void condition_signal(struct condition *condition);
void condition_broadcast(struct condition *condition);

/* Sleeps while the word holds `expected`, for at most `timeout_nanos` (-1: no limit). It can return spuriously.
 * The result is false only when the time ran out. */
bool futex_wait(_Atomic uint32_t *address, uint32_t expected, int64_t timeout_nanos);
void futex_wake(_Atomic uint32_t *address, int count); /* INT32_MAX wakes all. */
