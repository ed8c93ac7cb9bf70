#include "threads/thread_list.h"

#include "merapi/base/lock.h"
#include "merapi/base/vector.h"
#include "merapi/threads/waiting.h"

static struct lock list_lock = LOCK_INITIALIZER(LOCK_RANK_SAFEPOINT);
static uint32_t lock_depth;
static VECTOR(struct thread *) threads;
static VECTOR(struct thread_observer) observers;

static void acquire_safely(struct thread *self) {
    while (!lock_try_acquire(&list_lock)) {
        if (!thread_poll_is_armed(self)) {
            thread_become_blocked(self);
            lock_acquire(&list_lock);
            thread_become_running(self);
            return;
        }
        /* Threads that sit out a safepoint at their polls all wake at once; on the lock they would wake in turn. */
        thread_serve_poll(self);
    }
}

void threads_lock(struct thread *self) {
    if (!lock_is_held(&list_lock))
        acquire_safely(self);
    lock_depth++;
}

void threads_unlock(void) {
    if (--lock_depth == 0)
        lock_release(&list_lock);
}

void threads_add_observer(const struct thread_observer *observer) {
    VECTOR_PUSH(&observers, *observer);
}

size_t threads_count(void) {
    return threads.count;
}

struct thread *threads_at(size_t index) {
    ASSERT(index < threads.count, "the index is in the list");
    return threads.items[index];
}

bool thread_list_contains(const struct thread *thread) {
    return thread->list_index < threads.count && threads.items[thread->list_index] == thread;
}

void thread_list_add(struct thread *thread) {
    ASSERT(lock_is_held(&list_lock), "the list is locked");
    thread->list_index = threads.count;
    VECTOR_PUSH(&threads, thread);
    for (size_t i = 0; i < observers.count; i++) {
        if (observers.items[i].attached)
            observers.items[i].attached(thread);
    }
}

void thread_list_remove(struct thread *thread) {
    ASSERT(lock_is_held(&list_lock) && thread_list_contains(thread), "the list is locked, and has the thread");
    for (size_t i = observers.count; i-- > 0;) {
        if (observers.items[i].detaching)
            observers.items[i].detaching(thread);
    }
    struct thread *last = VECTOR_POP(&threads);
    last->list_index = thread->list_index;
    threads.items[last->list_index] = last;
}
