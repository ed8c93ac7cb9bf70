#include "gc/deque.h"

bool deque_push(struct deque *deque, uint64_t task) {
    int64_t bottom = atomic_load_explicit(&deque->bottom, memory_order_relaxed);
    /* Acquire: pairs with a thief's exchange, so it has read the cell that we are about to reuse. */
    if (bottom - atomic_load_explicit(&deque->top, memory_order_acquire) >= DEQUE_CAPACITY)
        return false;
    atomic_store_explicit(&deque->tasks[bottom % DEQUE_CAPACITY], task, memory_order_relaxed);
    /* Release: pairs with the load in deque_steal, so a thief sees the task and all that it points to. */
    atomic_store_explicit(&deque->bottom, bottom + 1, memory_order_release);
    return true;
}

bool deque_pop(struct deque *deque, uint64_t *task) {
    if (deque_size(deque) == 0)
        return false;
    /* Sequentially consistent, like the loads in deque_steal: either a thief sees that we took the cell, or we see
     * that it took the one before. Only the last task is then left to be raced for. */
    int64_t last = atomic_fetch_sub(&deque->bottom, 1) - 1;
    int64_t top = atomic_load(&deque->top);
    *task = atomic_load_explicit(&deque->tasks[last % DEQUE_CAPACITY], memory_order_relaxed);
    if (top < last)
        return true;
    bool is_won = top == last && atomic_compare_exchange_strong(&deque->top, &top, top + 1);
    atomic_store_explicit(&deque->bottom, last + 1, memory_order_release);
    return is_won;
}

bool deque_steal(struct deque *deque, uint64_t *task) {
    int64_t top = atomic_load(&deque->top);
    if (top >= atomic_load(&deque->bottom))
        return false;
    *task = atomic_load_explicit(&deque->tasks[top % DEQUE_CAPACITY], memory_order_relaxed);
    return atomic_compare_exchange_strong(&deque->top, &top, top + 1);
}

size_t deque_size(const struct deque *deque) {
    int64_t bottom = atomic_load_explicit(&deque->bottom, memory_order_relaxed);
    int64_t top = atomic_load_explicit(&deque->top, memory_order_relaxed);
    return bottom > top ? (size_t)(bottom - top) : 0;
}
