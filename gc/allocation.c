/* Allocation beyond the bump in a TLAB, and the collections that it and System.gc() ask for. */
#include <string.h>

#include "gc/background.h"
#include "gc/collector.h"
#include "gc/large_space.h"
#include "gc/pause.h"
#include "gc/pause_log.h"
#include "gc/sizing.h"
#include "gc/tlab.h"
#include "merapi/base/flags.h"
#include "merapi/threads/safepoint.h"

enum { STRESS_PAUSES_PER_FULL = 16, STRESS_PAUSES_PER_CYCLE = 8 };

/* Memory that is the thread's, but not zeroed yet. */
struct grant {
    char *start; /* NULL if there was no room. */
    size_t dirty_size;
};

static _Atomic uint64_t stress_allocations;
static _Thread_local bool has_met_overhead_limit; /* In the last collection that this thread asked for. */

static bool is_pretenured(size_t size) {
    return flags.pretenure_size_threshold > 0 && size >= flags.pretenure_size_threshold;
}

/* A young one may overdraw Eden, so that no size is too large to be born young and die cheaply. */
static struct grant allocate_large(size_t size) {
    bool is_young = !is_pretenured(size);
    LOCK_SCOPE(&heap.lock);
    if (is_young && eden_space.taken >= eden_space.limit)
        return (struct grant){0};
    struct large_allocation allocation = large_space_allocate(size, is_young);
    if (allocation.start && is_young) {
        eden_space.taken += size;
        large_space.newborn_bytes += size <= eden_space.limit ? size : 0;
    }
    return (struct grant){allocation.start, MIN(allocation.dirty_size, size)};
}

/* Zeroed before it has a start bit, since concurrent threads may find it by that. */
static struct grant allocate_old(size_t size) {
    char *start = collector->allocate_old(size, size).top;
    if (!start)
        return (struct grant){0};
    memset(start, 0, size);
    if (heap_is_marking)
        bitmap_claim(heap.marks, word_number(start), true); /* [snapshot.new] */
    bitmap_claim(heap.live_starts, word_number(start), true);
    return (struct grant){start, 0};
}

static bool old_has_room(void) {
    LOCK_SCOPE(&heap.lock);
    return !sizing_old_is_full() || cycle_is_active();
}

/* Eden has had no region since the last pause, so another pause would only find the same. */
static bool eden_is_starved(void) {
    LOCK_SCOPE(&heap.lock);
    return eden_space.taken == 0;
}

static struct grant allocate_outside_tlab(size_t size, bool has_collected) {
    if (is_pretenured(size) && !has_collected && !old_has_room())
        return (struct grant){0};
    if (size_is_large(size))
        return allocate_large(size);
    char *start = is_pretenured(size) ? NULL : space_allocate(&eden_space, size, size).top;
    if (!start && (is_pretenured(size) || eden_is_starved())) /* A full heap has its last room in an old region. */
        return allocate_old(size);
    return (struct grant){start, size};
}

static struct grant try_allocate(struct thread *self, size_t size, bool has_collected) {
    if (!size_is_large(size) && tlab_should_refill(&self->tlab, size)) {
        char *start = tlab_refill_and_allocate(&self->tlab, size);
        if (start || !eden_is_starved())
            return (struct grant){start, size};
    }
    struct grant grant = allocate_outside_tlab(size, has_collected);
    if (grant.start)
        self->tlab.retired_bytes += size;
    return grant;
}

/* Allocates while the world is still stopped, so that no other thread can take what the collection freed. */
static struct grant collect_and_allocate(struct thread *self, size_t size) {
    for (enum effort effort = EFFORT_ROUTINE; effort <= EFFORT_LAST_RESORT; effort++) {
        if (effort != EFFORT_ROUTINE)
            pause_log_fallback("the last pause left too little room for an allocation", "raise -Xmx");
        effort = collector->collect(effort, ALLOCATION_FAILURE);
        has_met_overhead_limit = effort != EFFORT_ROUTINE && sizing_is_thrashing();
        if (has_met_overhead_limit)
            continue;
        struct grant grant = try_allocate(self, size, true);
        if (grant.start)
            return grant;
    }
    sizing_forgive_thrashing(); /* The program gets its chance to handle the error. */
    return (struct grant){0};
}

/* When Eden fills, every thread finds out at once. The first collects, and the others just try again. */
MAY_COLLECT static struct grant allocate_slowly(struct thread *self, size_t size) {
    struct grant grant;
    background_start_if_wanted(self);
    do {
        bool must_collect = collector->pace && collector->pace(self);
        grant = must_collect ? (struct grant){0} : try_allocate(self, size, false);
        if (grant.start)
            return grant;
    } while (!safepoint_begin_if_first(self, "CollectForAllocation"));
    grant = collect_and_allocate(self, size);
    pause_resume_world(self);
    return grant;
}

MAY_COLLECT static void collect_now(struct thread *self, enum effort effort, const char *cause) {
    safepoint_begin(self, "Collect");
    collector->collect(effort, cause);
    pause_resume_world(self);
}

MAY_COLLECT static void count_for_stress(struct thread *self) {
    uint64_t count = atomic_fetch_add_explicit(&stress_allocations, 1, memory_order_relaxed) + 1;
    if (count % flags.collect_every != 0)
        return;
    uint64_t turn = count / flags.collect_every % STRESS_PAUSES_PER_FULL;
    if (turn % STRESS_PAUSES_PER_CYCLE == 1 && collector->cycle)
        cycle_start(self, "CollectEvery");
    else
        collect_now(self, turn == 0 ? EFFORT_FULL : EFFORT_ROUTINE, "CollectEvery");
}

struct object *heap_allocate(struct thread *self, size_t size) {
    ASSERT(size >= OBJECT_HEADER_SIZE && size == object_align(size), "sizes are aligned");
    struct grant grant = {tlab_allocate(&self->tlab, size), size};
    if (UNLIKELY(!grant.start)) {
        if (flags.collect_every > 0)
            count_for_stress(self);
        grant = allocate_slowly(self, size);
        if (!grant.start)
            return NULL;
    }
    return memset(grant.start, 0, grant.dirty_size);
}

/* The limit guards every collector, but HotSpot names it only under Parallel, and programs match on the message. */
const char *heap_failure_message(void) {
    return has_met_overhead_limit && flags.use_parallel_gc ? HEAP_OVERHEAD_MESSAGE : HEAP_FULL_MESSAGE;
}

void heap_collect_explicitly(struct thread *self) {
    if (flags.disable_explicit_gc)
        return;
    if (flags.explicit_gc_invokes_concurrent && collector->cycle)
        cycle_run(self, "System.gc()");
    else
        collect_now(self, EFFORT_FULL, "System.gc()");
}
