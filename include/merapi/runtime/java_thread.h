/* The life of a java.lang.Thread: its binding to a VM thread, its start and its exit.
 *   [java_thread.alive]  Thread.eetop is the address of the VM thread from start or attach until exit, and else 0. */
#pragma once
#include "merapi/threads/thread.h"

/* Boot, once Class is initialised: makes the system and main thread groups, and the main Thread for the caller. */
MAY_THROW bool java_threads_initialize(struct thread *self);

/* Gives a thread that thread_attach has just made its Thread. A NULL name asks for a generated one, and a null group
 * for the main group. After a failure, drop the exception and call thread_detach. */
MAY_THROW bool java_thread_attach(struct thread *self, const char *name, struct handle group, bool is_daemon);

/* Ends the caller's Thread: reports a pending exception as uncaught, releases the monitors still held and wakes
 * those who join it. The thread has no Java frames. The second then calls thread_detach, so `self` is gone. */
MAY_COLLECT void java_thread_end(struct thread *self);
MAY_COLLECT void java_thread_detach(struct thread *self);

/* Thread.start0: runs the Thread on a new pthread. */
MAY_THROW bool java_thread_start(struct thread *self, struct handle thread);

/* Starts a daemon in the system group that runs C code, entered and left as THREAD_RUNNING. */
MAY_THROW bool java_thread_start_service(struct thread *self, const char *name, void (*run)(struct thread *self));

/* The VM thread of a Thread; NULL unless it is alive. It can be used until the caller's next safepoint. */
struct thread *java_thread_of(const struct object *thread);
int64_t java_thread_id(const struct object *thread);
bool java_thread_is_daemon(const struct object *thread);
bool java_thread_is_virtual(const struct object *thread);
/* Whether a VM thread runs a live platform Thread. Lists of threads show no others. */
bool java_thread_is_listed(const struct thread *thread);
/* Names the caller's pthread, as far as Linux has room, unless it belongs to the program that attached it. */
void java_thread_name_pthread(struct thread *self, const struct object *name);

/* The VM threads whose Threads are alive, by rising id and ending in a NULL; for memory_free. The list is locked. Its
 * own order changes as threads end, and would make dumps hard to compare. */
struct thread **java_threads_in_order(void);

/* The live platform threads, as a Thread[]. */
MAY_THROW struct object *java_threads_list(struct thread *self);

/* Returns once the caller is the only thread that is not a daemon. */
MAY_COLLECT void java_threads_await_last(struct thread *self);

/* Counts of platform threads. */
struct java_thread_counts {
    int64_t started;
    int64_t live;
    int64_t daemons;
    int64_t peak;
};
struct java_thread_counts java_threads_counts(void);
void java_threads_reset_peak(void);
