/* The side table of monitors, keyed by identity hash, so that moving an object does not move its entry.
 *   [monitor.inflated]  Whenever the world is stopped, an object has a monitor if and only if its header says so.
 *   [monitor.stable]    Monitors are freed only with the world stopped. So a running thread may use one until its
 *                       next safepoint, and beyond that if it owns it or has made it its awaited_monitor. */
#pragma once
#include <urcu/list.h>
#include <urcu/urcu-memb.h>

#include <urcu/rculfhash.h>

#include "merapi/base/lock.h"
#include "merapi/threads/thread.h"

/* A monitor's word is its owner's lock_id, or 0, with two flags in the low bits. A platform thread's lock_id is its
 * address; ids that are not multiples of the page size are free for threads that have no pthread of their own. */
enum {
    MONITOR_QUEUED = 1, /* `entering` is not empty. */
    MONITOR_WAKING = 2, /* A thread was taken from `entering` and has yet to try again, so no other need be. */
    MONITOR_FLAGS = 3,
    MONITOR_ANONYMOUS = 4, /* In place of an id: the owner is the thread that has the object on its lock stack. */
};

struct monitor {
    _Atomic uint64_t word;
    struct object *object; /* Weak. */

    /* The owner's. */
    uint64_t recursions;
    struct monitor *next_owned;
    struct cds_list_head waiting;

    struct lock queue_lock; /* Guards `entering`, and the setting of both flags. */
    struct cds_list_head entering;

    struct cds_lfht_node node;
    struct monitor *next; /* In the list of all monitors. */
    bool is_awaited;      /* Used during deflation. */
};

static inline uint64_t monitor_owner_id(const struct monitor *monitor) {
    return atomic_load_explicit(&monitor->word, memory_order_relaxed) & ~(uint64_t)MONITOR_FLAGS;
}

/* Finds the object's monitor, or adds one that is owned by MONITOR_ANONYMOUS. In that case the caller sees to
 * [monitor.inflated]. It leaves the monitor in the thread's cache. */
struct monitor *monitor_table_get(struct thread *self, struct object *object);

static inline struct monitor *monitor_in_cache(const struct thread *self, const struct object *object) {
    struct monitor *cached = self->monitor_cache[header_hash(object_header(object)) % MONITOR_CACHE_SIZE];
    return LIKELY(cached && cached->object == object) ? cached : NULL;
}

static inline struct monitor *monitor_of(struct thread *self, struct object *object) {
    struct monitor *cached = monitor_in_cache(self, object);
    return cached ? cached : monitor_table_get(self, object);
}

/* Deflates in a safepoint of its own if monitors have piled up since the last collection. */
MAY_COLLECT void monitor_table_trim(struct thread *self);
