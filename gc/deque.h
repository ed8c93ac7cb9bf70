/* A bounded work-stealing deque, after Chase and Lev. Its owner pushes and pops at the bottom; any thread steals at
 * the top. A zeroed deque is empty and ready.
 *   [deque.once]  Each task that was pushed is returned by exactly one pop or steal. */
#pragma once
#include "merapi/base/support.h"

enum { DEQUE_CAPACITY = 256, CACHE_LINE_SIZE = 64 };

struct deque {
    _Alignas(CACHE_LINE_SIZE) _Atomic int64_t top;
    _Atomic int64_t bottom;
    _Alignas(CACHE_LINE_SIZE) _Atomic uint64_t tasks[DEQUE_CAPACITY];
};

bool deque_push(struct deque *deque, uint64_t task); /* False if it is full. */
bool deque_pop(struct deque *deque, uint64_t *task);
bool deque_steal(struct deque *deque, uint64_t *task); /* False if it is empty, or another thread won the task. */
size_t deque_size(const struct deque *deque);          /* A hint, unless the deque is at rest. */
