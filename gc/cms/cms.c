/* CMS's policy. Young pauses are sized to the pause target, and promote into the holes of the old generation, whose
 * objects stay where they are. When that has filled enough, a young pause starts a cycle, which marks and then sweeps.
 * If the old generation runs out all the same, a full collection on one worker is the fallback. */
#include <string.h>

#include "gc/cms/holes.h"
#include "gc/cms/old_generation.h"
#include "gc/cms/sweep.h"
#include "gc/compaction.h"
#include "gc/large_space.h"
#include "gc/pacing.h"
#include "gc/pause.h"
#include "gc/pause_log.h"
#include "gc/workers.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/memory.h"

#define FRAGMENTED_PARTS 16 /* Holes of more than one part in this many of the heap are worth a compaction. */
#define CRAMPED_PARTS 64    /* Free regions of less than one part in this many leave Eden too small to live with. */

static size_t old_after_cycle; /* When the last remark pause or full collection ended. */
static size_t used_at_marking;
static int fulls_since_compaction;
static bool next_full_compacts;

static size_t old_capacity(void) {
    struct generation_sizes sizes = sizing_present();
    return heap.maximum - MIN(sizes.eden + 2 * sizes.survivor, heap.maximum / 8 * 7);
}

/* Crumbs are free, but promotion cannot count on them. */
static size_t old_limit(void) {
    return old_capacity() - MIN(holes_crumb_bytes(), old_capacity() / 2);
}

static bool cycle_is_due(void) {
    size_t threshold = old_capacity() / 100 * (size_t)flags.cms_initiating_occupancy_fraction;
    if (!flags.use_cms_initiating_occupancy_only)
        threshold = pacing_cycle_threshold(MIN(threshold, pacing_latest_start()), old_after_cycle);
    return !cycle_is_active() && sizing_old_occupied() > threshold;
}

static size_t used_in_regions(void) {
    return regions_occupied(REGION_OLD) - old_generation_free_bytes();
}

static bool collect_young(const char *cause, bool starts_cycle) {
    struct young_plan plan = {.starts_cycle = starts_cycle};
    if (starts_cycle && strcmp(cause, ALLOCATION_FAILURE) == 0)
        cause = NULL; /* As log readers know the line. */
    workers_set_serial(!flags.use_par_new_gc);
    bool has_succeeded = pause_young(starts_cycle ? "Initial Mark" : "Young", cause, &plan, predictor_young_work());
    if (starts_cycle)
        used_at_marking = used_in_regions();
    pacing_plan_pause(1);
    return has_succeeded;
}

static void start_cycle(const char *cause) {
    collect_young(cause, true);
}

static void for_each_old_region(void (*action)(struct object *object), const uint64_t *old_set) {
    FOR_EACH_REGION (region) {
        if (bitmap_test(old_set, (size_t)(region - regions)))
            action((struct object *)region->bottom);
    }
}

/* The compactor leaves pinned regions alone, so it only gathers the young survivors. */
static void mark_and_sweep(void) {
    AUTO_FREE uint64_t *old_set = memory_allocate_zeroed(bitmap_bytes(regions_count() + 1));
    FOR_EACH_REGION (region) {
        if (region->kind == REGION_OLD)
            bitmap_set(old_set, (size_t)(region - regions));
    }
    for_each_old_region(heap_pin, old_set);
    compaction_run(false);
    for_each_old_region(heap_unpin, old_set);
    size_t count = sweep_begin(0);
    for (size_t piece = 0; piece < count; piece++)
        sweep_piece(piece);
}

static void collect_whole_heap(bool is_last_resort) {
    if (next_full_compacts) {
        compaction_run(is_last_resort);
        sweep_region_ends();
    } else {
        mark_and_sweep();
    }
}

static void collect_fully(const char *cause, bool is_fallback, bool is_last_resort) {
    bool is_its_turn = !is_fallback || fulls_since_compaction >= flags.cms_full_gcs_before_compaction;
    next_full_compacts = is_last_resort || (flags.use_cms_compact_at_full_collection && is_its_turn);
    fulls_since_compaction = next_full_compacts ? 0 : fulls_since_compaction + 1;
    log_info(LOG_GC_ERGO, "The full collection %s, on %s", next_full_compacts ? "compacts" : "sweeps in place",
             flags.cms_parallel_full_gc ? "all workers" : "one worker");
    workers_set_serial(!flags.cms_parallel_full_gc);
    pause_full(cause, is_last_resort);
    old_after_cycle = sizing_old_occupied();
    pacing_plan_pause(1);
}

static bool is_fragmented(void) {
    return old_generation_free_bytes() > heap.maximum / FRAGMENTED_PARTS;
}

/* Old regions with holes that nothing fits have crowded Eden out, and only moving objects can give it room again. */
static bool is_cramped(void) {
    size_t room =
        heap_room() + regions_occupied(REGION_EDEN) + regions_occupied(REGION_SURVIVOR) + large_space.young_bytes;
    return flags.use_cms_compact_at_full_collection && !cycle_is_active() &&
           room < MAX(heap.maximum / CRAMPED_PARTS, 2 * heap.region_size) && is_fragmented();
}

/* Returns the cause for the log. */
static const char *explain_fallback(bool was_in_cycle) {
    if (was_in_cycle) {
        pause_log_fallback("the heap filled up before the cycle had ended",
                           "lower -XX:CMSInitiatingOccupancyFraction, or raise -XX:ConcGCThreads or -Xmx");
        return "Concurrent Mode Failure";
    }
    if (is_fragmented())
        pause_log_fallback("the old generation's free memory is in holes that are too small",
                           "raise -Xmx, or keep -XX:+UseCMSCompactAtFullCollection and lower "
                           "-XX:CMSFullGCsBeforeCompaction");
    else
        pause_log_fallback("the old generation filled up with no cycle under way",
                           "lower -XX:CMSInitiatingOccupancyFraction or -Xmn, or raise -Xmx");
    return "Promotion Failure";
}

static enum effort collect(enum effort effort, const char *cause) {
    bool was_in_cycle = cycle_is_active();
    bool is_fallback = effort == EFFORT_ROUTINE || strcmp(cause, ALLOCATION_FAILURE) == 0;
    if (effort == EFFORT_ROUTINE && !is_cramped() && sizing_promotion_is_safe() && collect_young(cause, cycle_is_due()))
        return EFFORT_ROUTINE;
    if (effort == EFFORT_ROUTINE || (is_fallback && was_in_cycle))
        cause = explain_fallback(was_in_cycle && cycle_is_active());
    collect_fully(cause, is_fallback, effort == EFFORT_LAST_RESORT);
    return MAX(effort, EFFORT_FULL);
}

static void before_remark(void) {
    if (flags.cms_scavenge_before_remark)
        collect_young("CMS Final Remark", false);
    workers_set_serial(!flags.cms_parallel_remark_enabled);
}

/* What was promoted while marking went on is live too, but not in any region's count. */
static size_t after_marking(void) {
    size_t live = used_in_regions() - MIN(used_at_marking, used_in_regions());
    FOR_EACH_REGION (region)
        live += region->kind == REGION_OLD ? region->marked_bytes : 0;
    size_t count = sweep_begin(live);
    old_after_cycle = sizing_old_occupied();
    return count;
}

static void log_fragmentation(void) {
    log_info(LOG_GC_ERGO,
             "After the sweep, %zuK of old regions have %zuK in holes, %zuK of that in holes under %d bytes",
             regions_occupied(REGION_OLD) / KB, holes_bytes() / KB, holes_crumb_bytes() / KB, SMALLEST_ROOMY_HOLE);
}

static void initialize(void) {
    old_generation_initialize();
    pacing_plan_pause(1);
}

static const struct cycle_operations cms_cycle = {
    .thread_name = "CMS Thread",
    .remark_name = "Remark",
    .reclaim_name = "Concurrent Sweep",
    .before_remark = before_remark,
    .after_marking = after_marking,
    .reclaim = sweep_piece,
    .after_reclaiming = log_fragmentation,
    .old_limit = old_limit,
};

const struct collector cms_collector = {
    .name = "Concurrent Mark Sweep",
    .pause_names = {"ParNew", "ConcurrentMarkSweep"},
    .pool_names = {"Par Eden Space", "Par Survivor Space", "CMS Old Gen"},
    .young_log_name = "ParNew",
    .old_log_name = "CMS",
    .is_parallel = true,
    .adapts_survivors = true,
    .initialize = initialize,
    .allocate_old = old_generation_allocate,
    .holes = &old_generation_holes,
    .collect = collect,
    .collect_whole_heap = collect_whole_heap,
    .pace = pacing_pace,
    .cycle = &cms_cycle,
    .start_cycle = start_cycle,
};
