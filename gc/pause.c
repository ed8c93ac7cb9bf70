#include "gc/pause.h"

#include <inttypes.h>

#include "gc/collector.h"
#include "gc/compaction.h"
#include "gc/concurrent_marking.h"
#include "gc/large_space.h"
#include "gc/pause_log.h"
#include "gc/phases.h"
#include "gc/references.h"
#include "gc/sizing.h"
#include "gc/tlab.h"
#include "gc/verifier.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"
#include "merapi/threads/monitor.h"
#include "merapi/threads/safepoint.h"

static uint64_t next_number;
static _Atomic int64_t last_end;

uint64_t pause_take_number(void) {
    return next_number++;
}

int64_t pause_last_end(void) {
    return last_end;
}

static void verify(const struct pause *pause, const char *when) {
    size_t count = verifier_run(when);
    log_info(LOG_GC_VERIFY, "GC(%" PRIu64 ") Verified %zu objects %s", pause->number, count, when);
}

void pause_begin(struct pause *pause) {
    if (flags.verify_before_gc)
        verify(pause, "before the collection");
    pause_log_begin(pause);
    pause->facts = (struct pause_facts){.large_demand = large_space.cycle_bytes, .old_before = sizing_old_occupied()};
    pause->record.start_nanos = os_uptime_nanos();
    /* A full pause's work grows with the heap. A remark's is mostly roots and tables. */
    phases_begin(pause->kind, pause->kind == PAUSE_FULL ? (double)MAX(heap.occupied, heap.region_size) : 1);
    statistics_measure_pools(pause->record.before);
    if (pause->kind != PAUSE_CONCURRENT)
        tlabs_retire_all(pause->number);
    monitors_deflate_idle();
    concurrent_marking_flush_threads();
}

static struct pause_facts facts_of(const struct pause *pause) {
    struct pause_facts facts = pause->facts;
    facts.start_nanos = pause->record.start_nanos;
    facts.end_nanos = os_uptime_nanos();
    return facts;
}

void pause_end(struct pause *pause) {
    references_advance_clock();
    statistics_measure_pools(pause->record.after);
    pause->record.end_nanos = os_uptime_nanos();
    last_end = pause->record.end_nanos;
    statistics_note_pause(pause->kind, pause->cause, &pause->record);
    pause_log_end(pause);
    if (flags.verify_after_gc)
        verify(pause, "after the collection");
}

bool pause_young(const char *title, const char *cause, const struct young_plan *plan, struct pause_work work) {
    struct pause pause = {.kind = PAUSE_YOUNG, .title = title, .cause = cause, .number = pause_take_number()};
    struct prediction prediction = predictor_predict(work);
    struct young_result result;
    pause_begin(&pause);
    young_collect(plan, sizing_tenuring_threshold(), &result);
    if (plan->starts_cycle)
        concurrent_marking_begin();
    struct pause_facts facts = facts_of(&pause);
    predictor_learn(pause.number, &prediction, &result, facts.end_nanos - facts.start_nanos);
    sizing_after_young_pause(facts, &result);
    pause_log_ages(&pause, &result);
    pause.has_failed = result.has_failed;
    pause.record.has_collected_old = plan->old_count > 0;
    pause_end(&pause);
    if (plan->starts_cycle)
        cycle_begin();
    return !result.has_failed;
}

void pause_full(const char *cause, bool is_last_resort) {
    struct pause pause = {.kind = PAUSE_FULL, .title = "Full", .cause = cause, .number = pause_take_number()};
    pause_begin(&pause);
    cycle_abandon();
    if (collector->collect_whole_heap)
        collector->collect_whole_heap(is_last_resort);
    else
        compaction_run(is_last_resort);
    predictor_set_dirty_cards(0);
    sizing_after_full_pause(facts_of(&pause));
    pause_end(&pause);
}

void pause_resume_world(struct thread *self) {
    safepoint_end(self);
    references_wake_handler();
    sizing_give_back_memory();
}
