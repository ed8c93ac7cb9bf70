/* What a thread was doing at one moment: the facts behind ThreadInfo, jcmd's dumps and the SIGQUIT dump.
 * A snapshot's handles belong to the handle scope of the thread that took it. */
#pragma once
#include "merapi/runtime/stack_trace.h"

enum blocker_kind { BLOCKER_PARK, BLOCKER_LOCK, BLOCKER_WAIT }; /* In the order of ThreadSnapshot.BlockerLockType. */

struct held_monitor {
    struct handle object;
    int32_t depth; /* Of the frame that locked it, in the trace; -1 if none did, as with JNI's MonitorEnter. */
};

struct thread_snapshot {
    struct handle thread; /* Null in a zeroed snapshot. */
    uint32_t status;
    bool is_in_native;
    struct thread_delays blocked;
    struct thread_delays waited;
    struct stack_trace trace;
    VECTOR(struct held_monitor) monitors; /* By rising depth. */
    struct handle blocker;                /* What it waits for, or null. */
    enum blocker_kind blocker_kind;
};

/* The target is stopped, or the caller, and has a Thread. A negative depth takes all frames. Reaches no safepoint. */
void thread_snapshot_take(struct thread *self, struct thread_snapshot *snapshot, struct thread *target,
                          int32_t max_depth, bool with_monitors);
/* The same in a handshake, with all frames. It leaves the snapshot zeroed if the Thread is not alive. */
MAY_COLLECT void thread_snapshot_take_of(struct thread *self, struct thread_snapshot *snapshot, struct handle thread,
                                         bool with_monitors);
void thread_snapshot_free(struct thread_snapshot *snapshot);

/* The Thread that owns what a thread is waiting for, or NULL. The world is stopped, and monitors_identify_owners has
 * run. */
struct object *thread_blocker_owner(const struct thread *thread);

/* Cycles of threads, each waiting for a lock of the next. Each cycle ends in a NULL. The world is stopped. */
struct deadlocks {
    VECTOR(struct thread *) threads;
};
void deadlocks_find(struct deadlocks *deadlocks, bool with_synchronizers);
