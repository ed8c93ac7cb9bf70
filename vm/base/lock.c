/* Ranked locks, conditions and futexes. */
#include "merapi/base/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "merapi/base/os.h"

#define AS_RANK_NAME(name) #name,
static const char *const rank_names[] = {FOR_EACH_LOCK_RANK(AS_RANK_NAME)};

/* How many locks of each rank this thread holds. Only checked builds keep count. */
static _Thread_local uint8_t held_ranks[LOCK_RANK_COUNT];

static void check_order(enum lock_rank rank) {
    for (size_t held = rank; held < LOCK_RANK_COUNT; held++) {
        if (held_ranks[held] > 0)
            fatal("[lock.order] taking a %s lock while holding a %s lock", rank_names[rank], rank_names[held]);
    }
}

/* The owner is relaxed throughout: a thread only compares it with itself, and sees its own stores. */
static void note_acquired(struct lock *lock) {
    atomic_store_explicit(&lock->owner, pthread_self(), memory_order_relaxed);
    if (CHECKED_BUILD)
        held_ranks[lock->rank]++;
}

static void note_released(struct lock *lock) {
    ASSERT(lock_is_held(lock), "only the owner gives up a lock");
    atomic_store_explicit(&lock->owner, 0, memory_order_relaxed);
    if (CHECKED_BUILD)
        held_ranks[lock->rank]--;
}

bool lock_is_held(const struct lock *lock) {
    return atomic_load_explicit(&lock->owner, memory_order_relaxed) == pthread_self();
}

void lock_initialize(struct lock *lock, enum lock_rank rank) {
    *lock = (struct lock)LOCK_INITIALIZER(rank);
}

void lock_acquire(struct lock *lock) {
    if (CHECKED_BUILD)
        check_order(lock->rank);
    pthread_mutex_lock(&lock->mutex);
    note_acquired(lock);
}

bool lock_try_acquire(struct lock *lock) {
    if (pthread_mutex_trylock(&lock->mutex) != 0)
        return false;
    note_acquired(lock);
    return true;
}

void lock_release(struct lock *lock) {
    note_released(lock);
    pthread_mutex_unlock(&lock->mutex);
}

static struct timespec timespec_of(int64_t nanos) {
    return (struct timespec){.tv_sec = nanos / NANOS_PER_SECOND, .tv_nsec = nanos % NANOS_PER_SECOND};
}

void condition_initialize(struct condition *condition) {
    *condition = (struct condition)CONDITION_INITIALIZER;
}

/* A wait takes the lock again when it ends, so it too must keep to the order. */
static void note_waiting(struct lock *lock) {
    note_released(lock);
    if (CHECKED_BUILD)
        check_order(lock->rank);
}

void condition_wait(struct condition *condition, struct lock *lock) {
    note_waiting(lock);
    pthread_cond_wait(&condition->variable, &lock->mutex);
    note_acquired(lock);
}

bool condition_wait_nanos(struct condition *condition, struct lock *lock, int64_t nanos) {
    int64_t now = os_nanos();
    struct timespec deadline = timespec_of(now + MIN(MAX(nanos, 0), INT64_MAX - now));
    note_waiting(lock);
    int status = pthread_cond_clockwait(&condition->variable, &lock->mutex, CLOCK_MONOTONIC, &deadline);
    note_acquired(lock);
    return status != ETIMEDOUT;
}

void condition_signal(struct condition *condition) {
    pthread_cond_signal(&condition->variable);
}

void condition_broadcast(struct condition *condition) {
    pthread_cond_broadcast(&condition->variable);
}

bool futex_wait(_Atomic uint32_t *address, uint32_t expected, int64_t timeout_nanos) {
    struct timespec timeout = timespec_of(timeout_nanos);
    long status = syscall(SYS_futex, address, FUTEX_WAIT_PRIVATE, expected, timeout_nanos < 0 ? NULL : &timeout);
    return status == 0 || errno != ETIMEDOUT;
}

void futex_wake(_Atomic uint32_t *address, int count) {
    syscall(SYS_futex, address, FUTEX_WAKE_PRIVATE, count);
}
