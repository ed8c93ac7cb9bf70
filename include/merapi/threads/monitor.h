/* Monitors. Generated code has these fast paths, and calls the functions below for all else:
 *   enter  If the lock stack has room: push if the object is on top already, or if a CAS takes its header from
 *          HEADER_UNLOCKED to HEADER_LOCKED.
 *   exit   If the object is on top: pop if it is also just below, or if a CAS takes its header from HEADER_LOCKED
 *          to HEADER_UNLOCKED. */
#pragma once
#include "merapi/threads/thread.h"

enum monitor_result { MONITOR_DONE, MONITOR_NOT_OWNER, MONITOR_INTERRUPTED };

MAY_COLLECT void monitor_enter(struct thread *self, struct handle object);
/* Never reaches a safepoint. False if the thread is not the owner. */
bool monitor_exit(struct thread *self, struct object *object);
bool monitor_is_held(struct thread *self, struct object *object);
/* A timeout of 0 waits without end. An uninterruptible wait is for class initialisation and loading. */
MAY_COLLECT enum monitor_result monitor_wait(struct thread *self, struct handle object, int64_t timeout_nanos,
                                             bool is_interruptible);
bool monitor_notify(struct thread *self, struct object *object, bool all); /* False if it is not the owner. */
void monitors_exit_all(struct thread *self); /* What an ending thread entered through JNI and never left. */

/* For thread dumps, with the thread stopped. Each object that it has locked is visited once. */
void monitors_visit_held(struct thread *thread, struct root_visitor *visitor);
struct object *monitor_object(const struct monitor *monitor);
/* These two need the world stopped. The first prepares for the second, whose result is NULL if there is no owner. */
void monitors_identify_owners(void);
struct thread *monitor_owner(const struct monitor *monitor);
size_t monitors_count(void);

/* For collectors, with the world stopped: deflating comes before any object moves, and the visit after. */
void monitors_deflate_idle(void);
void monitors_visit_weak(struct root_visitor *visitor);
