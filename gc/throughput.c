/* The Serial and Parallel collectors. Their old generation is filled by bumping, and emptied only by compacting the
 * whole heap. */
#include "gc/collector.h"
#include "gc/compaction.h"
#include "gc/pause.h"
#include "gc/sizing.h"
#include "gc/workers.h"

static enum effort collect(enum effort effort, const char *cause) {
    if (effort == EFFORT_ROUTINE && !sizing_old_is_full() &&
        pause_young("Young", cause, &(struct young_plan){0}, predictor_young_work()))
        return EFFORT_ROUTINE;
    pause_full(cause, effort == EFFORT_LAST_RESORT);
    return MAX(effort, EFFORT_FULL);
}

static void compact_serially(bool is_last_resort) {
    workers_set_serial(true);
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
    .allocate_old = old_space_allocate,
    .give_back_old = old_space_give_back,
    .collect = collect,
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
    .collect_whole_heap = compact_serially,
};
