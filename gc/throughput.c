/* The Serial and Parallel collectors. Their old generation is filled by bumping, and emptied only by compacting the
 * whole heap. */
#include "gc/collector.h"
#include "gc/compaction.h"
#include "gc/pause.h"
#include "gc/pause_log.h"
#include "gc/sizing.h"
#include "gc/workers.h"
#include "merapi/base/flags.h"

/* Parallel has a pause target only if one is given. */
static void fit_eden_to_target(void) {
    if (flags.use_parallel_gc && flags.use_adaptive_size_policy && FLAG_IS_SET(max_gc_pause_millis))
        sizing_limit_eden(predictor_largest_eden(1));
}

static bool try_young_pause(const char *cause) {
    if (sizing_old_is_full() || !sizing_promotion_is_safe())
        return false;
    bool has_succeeded = pause_young("Young", cause, &(struct young_plan){0}, predictor_young_work());
    fit_eden_to_target();
    return has_succeeded;
}

static enum effort collect(enum effort effort, const char *cause) {
    if (effort == EFFORT_ROUTINE && try_young_pause(cause))
        return EFFORT_ROUTINE;
    if (effort == EFFORT_ROUTINE)
        pause_log_fallback("the old generation has no room for what young pauses promote",
                           "raise -Xms or -Xmx, or lower -Xmn");
    pause_full(cause, effort == EFFORT_LAST_RESORT);
    return MAX(effort, EFFORT_FULL);
}

static void compact(bool is_last_resort) {
    workers_set_serial(!flags.use_parallel_gc || !flags.use_parallel_old_gc);
    compaction_run(is_last_resort);
    workers_set_serial(false);
}

const struct collector serial_collector = {
    .name = "Serial",
    .pause_names = {"Copy", "MarkSweepCompact"},
    .pool_names = {"Eden Space", "Survivor Space", "Tenured Gen"},
    .young_log_name = "DefNew",
    .old_log_name = "Tenured",
    .allocate_old = old_space_allocate,
    .give_back_old = old_space_give_back,
    .collect = collect,
};

const struct collector parallel_collector = {
    .name = "Parallel",
    .pause_names = {"PS Scavenge", "PS MarkSweep"},
    .pool_names = {"PS Eden Space", "PS Survivor Space", "PS Old Gen"},
    .young_log_name = "PSYoungGen",
    .old_log_name = "ParOldGen",
    .is_parallel = true,
    .adapts_survivors = true,
    .initialize = fit_eden_to_target,
    .allocate_old = old_space_allocate,
    .give_back_old = old_space_give_back,
    .collect = collect,
    .collect_whole_heap = compact,
};

const struct collector par_new_collector = {
    .name = "ParNew",
    .pause_names = {"ParNew", "MarkSweepCompact"},
    .pool_names = {"Par Eden Space", "Par Survivor Space", "Tenured Gen"},
    .young_log_name = "ParNew",
    .old_log_name = "Tenured",
    .is_parallel = true,
    .allocate_old = old_space_allocate,
    .give_back_old = old_space_give_back,
    .collect = collect,
    .collect_whole_heap = compact,
};
