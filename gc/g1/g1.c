/* G1's policy. Young pauses are sized to the pause target. When the old generation has grown enough, one of them starts
 * a concurrent cycle, which marks and then builds the remembered sets of the emptiest regions. The pauses after that
 * are mixed: each evacuates as many of those regions as its budget allows. A full collection is the last resort. */
#include <math.h>
#include <string.h>

#include "gc/background.h"
#include "gc/collector.h"
#include "gc/g1/candidates.h"
#include "gc/g1/refinement.h"
#include "gc/g1/remembered_sets.h"
#include "gc/pacing.h"
#include "gc/pause.h"
#include "gc/pause_log.h"
#include "gc/sizing.h"
#include "merapi/base/flags.h"
#include "merapi/base/os.h"
#include "merapi/threads/safepoint.h"

#define LARGEST_MIXED_YOUNG_SHARE 0.4
#define OLD_WORTH_TENDING (32 * MB) /* A smaller old generation's cards cannot spoil a pause. */

static stripe_list rebuilt_stripes;
static size_t old_after_cycle; /* When the last cycle and its mixed pauses, or a full collection, ended. */
static bool has_failed_before;

static size_t percent_of_heap(int percent) {
    return heap.maximum / 100 * (size_t)percent;
}

static size_t old_limit(void) {
    size_t kept = percent_of_heap(flags.g1_reserve_percent) + sizing_present().eden + sizing_present().survivor;
    return heap.maximum - MIN(kept, heap.maximum / 2);
}

static bool is_mixing(void) {
    return !cycle_is_active() && candidates_exist();
}

/* Until a cycle has been measured, the percentage serves. Then marking starts as late as lets it end in time, or
 * earlier where that keeps the heap small. */
static size_t marking_threshold(void) {
    size_t fixed = percent_of_heap(flags.initiating_heap_occupancy_percent);
    if (!flags.g1_use_adaptive_ihop)
        return fixed;
    size_t latest = pacing_latest_start();
    return pacing_cycle_threshold(cycle_count() == 0 ? MIN(fixed, latest) : latest, old_after_cycle);
}

/* In mixed pauses, what is promoted must stay well below what is freed. */
static void plan_next_pause(void) {
    double young_share = 1;
    if (candidates_exist())
        young_share = fmin(candidates_yield() / (2 + candidates_yield()), LARGEST_MIXED_YOUNG_SHARE);
    pacing_plan_pause(young_share);
    if (sizing_old_occupied() >= OLD_WORTH_TENDING && cycle_count() == 0)
        background_wake();
}

static const char *young_cause(const char *cause) {
    return strcmp(cause, ALLOCATION_FAILURE) == 0 ? "G1 Evacuation Pause" : cause;
}

static bool collect_young(const char *cause, bool starts_cycle) {
    refinement_stop();
    struct young_plan plan = {.starts_cycle = starts_cycle};
    struct pause_work work = predictor_young_work();
    const char *title = starts_cycle ? "Young (Concurrent Start)" : "Young (Normal)";
    if (is_mixing())
        candidates_take(&plan, &work);
    if (plan.old_count > 0)
        title = "Young (Mixed)";
    bool has_succeeded = pause_young(title, young_cause(cause), &plan, work);
    if (plan.old_regions) {
        candidates_release(&plan);
        old_after_cycle = sizing_old_occupied();
    }
    plan_next_pause();
    return has_succeeded;
}

static void start_cycle(const char *cause) {
    candidates_drop_all();
    collect_young(cause, true);
}

static void collect_fully(const char *cause, bool is_last_resort) {
    refinement_stop();
    candidates_drop_all();
    if (strcmp(cause, ALLOCATION_FAILURE) == 0) {
        cause = "G1 Compaction Pause";
        if (cycle_is_active())
            pause_log_fallback("the heap filled up while it was being marked",
                               "raise -Xmx, -XX:G1ReservePercent or -XX:ConcGCThreads");
        else
            pause_log_fallback("the heap filled up with objects that pauses could not free", "raise -Xmx");
    }
    pause_full(cause, is_last_resort);
    old_after_cycle = sizing_old_occupied();
    has_failed_before = false;
    plan_next_pause();
}

/* One failure to evacuate leaves its objects in place, and often the next pause has the room that this one freed. */
static enum effort collect(enum effort effort, const char *cause) {
    if (effort == EFFORT_ROUTINE) {
        bool is_idle = !cycle_is_active() && !candidates_exist();
        bool has_failed = !collect_young(cause, is_idle && pacing_old_after_pause() > marking_threshold());
        bool is_stuck = has_failed && has_failed_before;
        has_failed_before = has_failed;
        if (!is_stuck)
            return EFFORT_ROUTINE;
    }
    collect_fully(cause, effort == EFFORT_LAST_RESORT);
    return MAX(effort, EFFORT_FULL);
}

static bool periodic_cycle_is_due(void) {
    return flags.g1_periodic_gc_interval > 0 && !cycle_is_active() &&
           os_uptime_nanos() - pause_last_end() >= flags.g1_periodic_gc_interval * NANOS_PER_MILLI;
}

/* A program can dirty cards without allocating, and faster than they are refined. Then a pause takes them before
 * there are too many for one. */
static bool tend(struct thread *self) {
    if (periodic_cycle_is_due()) {
        cycle_run(self, "G1 Periodic Collection");
        return true;
    }
    if (!refinement_is_wanted() || sizing_eden_is_fixed() || !predictor_eden_is_due(1))
        return refinement_step(self);
    if (safepoint_begin_if_first(self, "CollectDirtyCards")) {
        collect(EFFORT_ROUTINE, ALLOCATION_FAILURE);
        pause_resume_world(self);
    }
    return true;
}

static size_t after_marking(void) {
    candidates_choose();
    rebuilt_stripes.count = 0;
    if (candidates_exist())
        cards_gather_stripes(&rebuilt_stripes, NULL);
    old_after_cycle = sizing_old_occupied();
    plan_next_pause();
    return rebuilt_stripes.count;
}

static void rebuild(size_t piece) {
    remembered_sift_stripe(&rebuilt_stripes.items[piece], NULL);
}

static void after_rebuilding(void) {
    VECTOR_FREE(&rebuilt_stripes);
}

static void initialize(void) {
    if (flags.g1_periodic_gc_interval > 0)
        background_wake();
    plan_next_pause();
}

static const struct cycle_operations g1_cycle = {
    .thread_name = "G1 Conc",
    .cycle_name = "Concurrent Mark Cycle",
    .remark_name = "Remark",
    .reclaim_name = "Concurrent Rebuild Remembered Sets",
    .before_remark = refinement_stop,
    .after_marking = after_marking,
    .reclaim = rebuild,
    .after_reclaiming = after_rebuilding,
    .tend = tend,
    .old_limit = old_limit,
};

const struct collector g1_collector = {
    .name = "G1",
    .pause_names = {"G1 Young Generation", "G1 Old Generation", "G1 Concurrent GC"},
    .pool_names = {"G1 Eden Space", "G1 Survivor Space", "G1 Old Gen"},
    .evacuates_old = true,
    .is_parallel = true,
    .adapts_survivors = true,
    .initialize = initialize,
    .allocate_old = old_space_allocate,
    .give_back_old = old_space_give_back,
    .collect = collect,
    .pace = pacing_pace,
    .cycle = &g1_cycle,
    .start_cycle = start_cycle,
};
