/* Sleeping, parking and interrupts, and the status that a waiting thread shows to Java code. */
#pragma once
#include "merapi/threads/thread.h"

/* The values of Thread.FieldHolder.threadStatus, which are made of JVMTI's bits. */
enum thread_status {
    STATUS_NEW = 0,
    STATUS_TERMINATED = 0x2,
    STATUS_RUNNABLE = 0x5,
    STATUS_SLEEPING = 0xe1,
    STATUS_WAITING = 0x191,
    STATUS_WAITING_TIMED = 0x1a1,
    STATUS_PARKED = 0x291,
    STATUS_PARKED_TIMED = 0x2a1,
    STATUS_BLOCKED = 0x401,
};
enum {
    STATUS_BIT_ALIVE = 0x1,
    STATUS_BIT_WAITING = 0x80,
    STATUS_BIT_IN_OBJECT_WAIT = 0x100,
    STATUS_BIT_PARKED = 0x200
};

/* The fields of java.lang.Thread that this layer uses. Set during boot, before any thread has a Thread. */
struct thread_layout {
    uint32_t holder_offset;
    uint32_t status_offset; /* In the holder. */
    uint32_t interrupted_offset;
    uint32_t scoped_value_bindings_offset;
};
extern struct thread_layout thread_layout;

/* The caller is THREAD_RUNNING. The thread is the caller, or one that cannot go on before the caller lets it. */
void thread_set_status(struct thread *thread, enum thread_status status);

/* Whether thread_set_status measures how long threads are blocked and waiting. It always counts how often. */
extern _Atomic bool thread_delays_are_timed;
/* The totals of a stopped thread, with the delay that it is in. */
void thread_read_delays(const struct thread *thread, struct thread_delays *blocked, struct thread_delays *waited);

/* Becomes THREAD_BLOCKED before a long wait, telling anyone who is waiting for this thread to stop. */
void thread_become_blocked(struct thread *self);

/* False if an interrupt ended it; the interrupt is then consumed. */
MAY_COLLECT bool thread_sleep(struct thread *self, int64_t nanos);
/* Returns on a permit, an interrupt, which it leaves set, or the deadline. */
MAY_COLLECT void thread_park(struct thread *self, int64_t deadline);

/* These two need no particular state. Java code sets Thread.interrupted before the second. */
void thread_unpark(struct thread *thread);
void thread_wake_interrupted(struct thread *thread);

bool thread_is_interrupted(const struct thread *self);
bool thread_take_interrupt(struct thread *self); /* Tests and clears. */

/* For StackOverflowError and OutOfMemoryError, which can cut short the library's own unbinding of a scoped value. It
 * then finds the bindings again on the stack. */
void thread_forget_scoped_values(struct thread *self);
