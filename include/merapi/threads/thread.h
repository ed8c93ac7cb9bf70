/* A platform thread as the VM sees it. Generated code keeps its address in a register.
 *   [thread.safe]  A thread in THREAD_NATIVE or THREAD_BLOCKED touches no object, handle or Java frame, so a
 *                  safepoint need not wait for it. It checks for one on its way back to THREAD_RUNNING.
 *   [thread.locks] A thread never reaches a safepoint while it holds a struct lock.
 *   [thread.kept]  The memory of a struct thread is only ever reused for another, so a late wake-up does no harm. */
#pragma once
#include "merapi/code/frame.h"
#include "merapi/threads/event.h"
#include <pthread.h>
#include <setjmp.h>

enum thread_state { THREAD_RUNNING, THREAD_NATIVE, THREAD_BLOCKED };

enum { LOCK_STACK_CAPACITY = 16 };

/* The objects that the thread has locked without a monitor, innermost last. A recursive lock is pushed again.
 *   [locks.adjacent]  All entries of one object are adjacent. */
struct lock_stack {
    uint32_t count;
    struct object *floor[2]; /* Always NULL, so that code can look below the top without checking the count. */
    struct object *objects[LOCK_STACK_CAPACITY];
};

/* The thread's share of Eden. Memory between top and end is not zeroed. */
struct tlab {
    char *top;
    char *end;
    char *start;
    size_t desired_size;
    uint64_t retired_bytes; /* Allocated by the thread outside its present TLAB. */
};

enum { MONITOR_CACHE_SIZE = 8 };

/* How often and how long a thread was held up, for the management beans. */
struct thread_delays {
    int64_t count;
    int64_t nanos;
};

/* The innermost frame of JNI local references in the handle stack, as vm/jdk/jni_references.c keeps it. */
struct local_frame {
    struct object **floor; /* Slots below it belong to other frames. */
    struct object **free;  /* The first of its deleted references, or NULL. */
};

enum { SNAPSHOT_LOG_CAPACITY = 256 };

/* The references that concurrent marking must hear of. */
struct snapshot_log {
    bool is_active;
    uint32_t count;
    reference references[SNAPSHOT_LOG_CAPACITY];
};

struct thread {
    const void *jni_functions; /* First, so that a JNIEnv * is the thread. */
    /* Prologues and loops leave for the VM when the stack pointer is below this. It is stack_limit, or UINTPTR_MAX
     * while a safepoint or a handshake is waiting. */
    _Atomic uintptr_t poll;
    struct tlab tlab;
    uint8_t *card_table;   /* Indexed by address >> CARD_SHIFT. */
    uint8_t *card_summary; /* Indexed by address >> CARD_SUMMARY_SHIFT. */
    uint8_t dirtied_cards; /* Wraps at CARDS_PER_REPORT. */
    struct frame_anchor anchor;
    _Atomic uint32_t state;
    struct object *pending_exception;
    struct object *current_thread; /* java.lang.Thread.currentThread(). */
    struct object *carrier_thread;
    struct object *scoped_value_cache;
    struct object **handle_top; /* Handles and JNI local references, in one contiguous stack. */
    struct object **handle_base;
    struct object **handle_end;
    struct lock_stack lock_stack;
    struct snapshot_log snapshot;

    uintptr_t stack_limit; /* Java frames stop here. The THREAD_STACK_RESERVE bytes below are for C code. */
    uintptr_t stack_low;
    uintptr_t stack_high;
    sigjmp_buf *fault_recovery; /* If set, SIGBUS jumps there: an Unsafe bulk access to a truncated mapping. */
    pthread_t pthread;
    pid_t os_id;       /* 0 until the pthread runs; so is `pthread`. */
    bool has_vm_guard; /* The VM protected the page below stack_low. */
    bool is_spawned;   /* The VM made the pthread. */
    void (*run)(struct thread *self);
    void (*service)(struct thread *self); /* What one of the VM's own threads does, in place of Thread.run. */
    size_t list_index;
    uint32_t hash_state;

    uint64_t lock_id;                /* Names the thread as the owner of a monitor. */
    struct monitor *owned_monitors;  /* The latest first. */
    struct monitor *awaited_monitor; /* Which it is entering or waiting on, and so keeps from deflation. */
    struct monitor *monitor_cache[MONITOR_CACHE_SIZE];
    struct spin_history lock_spins;
    struct event wakeup; /* Ends a sleep or a wait for a monitor. */
    struct event permit; /* LockSupport's. */

    _Atomic uint32_t status; /* An enum thread_status. */
    int64_t status_since;    /* 0 unless delays are being timed. */
    struct thread_delays blocked;
    struct thread_delays waited;
    struct local_frame local_frame;
    bool is_making_error;                       /* It is allocating an OutOfMemoryError or a StackOverflowError. */
    struct load_in_progress *loads_in_progress; /* Innermost first, for detecting circular class loading. */
};

enum { THREAD_STACK_RESERVE = 96 * 1024 };

struct thread *thread_current(void); /* NULL on a thread that is not attached. Safe in a signal handler. */

static inline bool thread_poll_is_armed(const struct thread *self) {
    return atomic_load_explicit(&self->poll, memory_order_relaxed) == UINTPTR_MAX;
}

/* Serves whatever armed the poll. The thread is THREAD_RUNNING before and after. */
MAY_COLLECT void thread_serve_poll(struct thread *self);

static inline void thread_become_safe(struct thread *self, enum thread_state state) {
    /* Release: pairs with the acquire load of whoever stops the world, which then sees our frames and stores. */
    atomic_store_explicit(&self->state, state, memory_order_release);
}

MAY_COLLECT static inline void thread_become_running(struct thread *self) {
    /* No fence: whoever arms a poll runs membarrier before it reads our state. */
    atomic_store_explicit(&self->state, THREAD_RUNNING, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(thread_poll_is_armed(self)))
        thread_serve_poll(self);
    atomic_signal_fence(memory_order_seq_cst);
}

static inline struct handle handle_new(struct thread *self, struct object *object) {
    GUARANTEE(self->handle_top < self->handle_end, "a thread has too many handles and JNI local references");
    *self->handle_top = object;
    return (struct handle){self->handle_top++};
}

struct handle_scope {
    struct thread *thread;
    struct object **top;
};

static inline void handle_scope_end(const struct handle_scope *scope) {
    scope->thread->handle_top = scope->top;
}

/* Releases the handles made after it on every way out of the block. */
#define HANDLE_SCOPE(self)                             \
    __attribute__((cleanup(handle_scope_end), unused)) \
    const struct handle_scope handle_scope = {(self), (self)->handle_top}

/* Makes the calling pthread a VM thread, THREAD_RUNNING and with no Java object yet. Registers it with liburcu. */
struct thread *thread_attach(void);
MAY_COLLECT void thread_detach(struct thread *self);
/* Stops every other thread for good, and lets go of the calling pthread. */
MAY_COLLECT void thread_detach_last(struct thread *self);

/* Starting a thread takes two steps, and the starter never waits for the new pthread. The first lists a thread that
 * is THREAD_BLOCKED and has no pthread; the result is NULL if memory is short. The second has a new pthread call
 * `run`, THREAD_RUNNING, which ends with thread_detach. It returns 0, or an errno after which the starter calls
 * thread_discard. The stack gets THREAD_STACK_RESERVE on top of `stack_size`. */
MAY_COLLECT struct thread *thread_create(struct thread *self);
MAY_COLLECT int thread_spawn(struct thread *self, struct thread *thread, size_t stack_size,
                             void (*run)(struct thread *self));
MAY_COLLECT void thread_discard(struct thread *self, struct thread *thread);

/* Moves stack_limit, and the poll with it unless that is armed. */
void thread_set_stack_limit(struct thread *self, uintptr_t limit);
/* Processor time so far. The thread is the caller, or the list is locked. */
int64_t thread_cpu_nanos(const struct thread *thread, bool with_system_time);

/* Run with the list locked, just after a thread joins it and just before it leaves: on the thread itself, or on the
 * one that is starting it. They reach no safepoint. */
struct thread_observer {
    void (*attached)(struct thread *self);
    void (*detaching)(struct thread *self);
};
void threads_add_observer(const struct thread_observer *observer);

/* The attached threads. The list stands still while the world is stopped, and while it is locked. The lock nests, and
 * keeps other threads from starting a safepoint or a handshake. */
MAY_COLLECT void threads_lock(struct thread *self);
void threads_unlock(void);
size_t threads_count(void);
struct thread *threads_at(size_t index);

/* Its frames, handles, lock stack and the objects named above. Slots of the handle stack with the low bit set are
 * free JNI references, and are skipped. */
void thread_visit_roots(struct thread *thread, struct root_visitor *visitor);
uint32_t object_identity_hash(struct thread *self, struct object *object);
