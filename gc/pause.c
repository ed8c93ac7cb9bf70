#include "gc/pause.h"

#include <inttypes.h>

#include "gc/collector.h"
#include "gc/compaction.h"
#include "gc/concurrent_marking.h"
#include "gc/large_space.h"
#include "gc/phases.h"
#include "gc/references.h"
#include "gc/sizing.h"
#include "gc/tlab.h"
#include "gc/verifier.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"
#include "merapi/base/text.h"
#include "merapi/threads/monitor.h"
#include "merapi/threads/safepoint.h"

#define PREFIX "GC(%" PRIu64 ") "
#define CHANGE "%" PRId64 "K(%" PRId64 "K)->%" PRId64 "K(%" PRId64 "K)"
#define CHANGE_OF(before, after) \
    (before).used >> 10, (before).committed >> 10, (after).used >> 10, (after).committed >> 10

static uint64_t next_number;
static uint64_t number; /* Of the present pause. */
static _Atomic int64_t last_end;

uint64_t pause_take_number(void) {
    return next_number++;
}

int64_t pause_last_end(void) {
    return last_end;
}

static void append_name(struct text *out, const struct pause *pause) {
    text_printf(out, "Pause %s", pause->title);
    if (pause->cause)
        text_printf(out, " (%s)", pause->cause);
}

static struct memory_usage sum_of(const struct memory_usage *pools, enum memory_pool last) {
    struct memory_usage sum = {0};
    for (enum memory_pool pool = 0; pool <= last; pool++) {
        sum.used += pools[pool].used;
        sum.committed += pools[pool].committed;
    }
    return sum;
}

static void log_areas(const struct memory_usage *before, const struct memory_usage *after) {
    struct memory_usage young_before = sum_of(before, POOL_SURVIVOR);
    struct memory_usage young_after = sum_of(after, POOL_SURVIVOR);
    log_info(LOG_GC_HEAP, PREFIX "%s: " CHANGE " Eden: " CHANGE " From: " CHANGE, number, collector->young_log_name,
             CHANGE_OF(young_before, young_after), CHANGE_OF(before[POOL_EDEN], after[POOL_EDEN]),
             CHANGE_OF(before[POOL_SURVIVOR], after[POOL_SURVIVOR]));
    log_info(LOG_GC_HEAP, PREFIX "%s: " CHANGE, number, collector->old_log_name,
             CHANGE_OF(before[POOL_OLD], after[POOL_OLD]));
    log_info(LOG_GC_METASPACE, PREFIX "Metaspace: " CHANGE, number,
             CHANGE_OF(before[POOL_METASPACE], after[POOL_METASPACE]));
}

static double seconds_between(struct timeval start, struct timeval end) {
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_usec - start.tv_usec) / 1e6;
}

static void log_processor_time(const struct rusage *start, int64_t nanos) {
    struct rusage end;
    getrusage(RUSAGE_SELF, &end);
    log_info(LOG_GC_CPU, PREFIX "User=%.2fs Sys=%.2fs Real=%.2fs", number,
             seconds_between(start->ru_utime, end.ru_utime), seconds_between(start->ru_stime, end.ru_stime),
             (double)nanos / NANOS_PER_SECOND);
}

static void log_pause(const struct pause *pause) {
    const struct pause_record *record = &pause->record;
    struct memory_usage before = sum_of(record->before, POOL_OLD);
    struct memory_usage after = sum_of(record->after, POOL_OLD);
    int64_t nanos = record->end_nanos - record->start_nanos;
    TEXT(name);
    if (log_enabled(LOG_GC, LOG_LEVEL_INFO))
        append_name(&name, pause);
    log_areas(record->before, record->after);
    log_info(LOG_GC, PREFIX "%s %" PRId64 "M->%" PRId64 "M(%zuM) %.3fms", number, text_string(&name), before.used >> 20,
             after.used >> 20, MIN((size_t)after.committed, heap.maximum) / MB, (double)nanos / NANOS_PER_MILLI);
    if (log_enabled(LOG_GC_CPU, LOG_LEVEL_INFO))
        log_processor_time(&pause->processor_time, nanos);
}

static void log_ages(const struct young_result *result) {
    if (!log_enabled(LOG_GC_AGE, LOG_LEVEL_DEBUG))
        return;
    log_debug(LOG_GC_AGE, PREFIX "Desired survivor size %zu bytes, new threshold %u (max threshold %d)", number,
              sizing_present().survivor / 100 * flags.target_survivor_ratio, sizing_tenuring_threshold(),
              flags.max_tenuring_threshold);
    size_t total = 0;
    for (uint32_t age = 0; age < AGE_COUNT; age++) {
        total += result->survived[age];
        if (result->survived[age] > 0)
            log_trace(LOG_GC_AGE, PREFIX "- age %3u: %10zu bytes, %10zu total", number, age + 1, result->survived[age],
                      total);
    }
}

static void verify(const char *when) {
    size_t count = verifier_run(when);
    log_info(LOG_GC_VERIFY, PREFIX "Verified %zu objects %s", number, count, when);
}

static void measure_pools(struct memory_usage *pools) {
    for (enum memory_pool pool = 0; pool < POOL_COUNT; pool++)
        pools[pool] = statistics_pool_usage(pool);
}

void pause_begin(struct pause *pause) {
    number = pause->number;
    if (flags.verify_before_gc)
        verify("before the collection");
    if (log_enabled(LOG_GC_START, LOG_LEVEL_INFO)) {
        TEXT(name);
        append_name(&name, pause);
        log_info(LOG_GC_START, PREFIX "%s", number, text_string(&name));
    }
    pause->facts = (struct pause_facts){.large_demand = large_space.cycle_bytes, .old_before = sizing_old_occupied()};
    pause->record.start_nanos = os_uptime_nanos();
    if (log_enabled(LOG_GC_CPU, LOG_LEVEL_INFO))
        getrusage(RUSAGE_SELF, &pause->processor_time);
    phases_begin(number);
    measure_pools(pause->record.before);
    if (pause->kind != PAUSE_CONCURRENT)
        tlabs_retire_all(number);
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
    measure_pools(pause->record.after);
    pause->record.end_nanos = os_uptime_nanos();
    last_end = pause->record.end_nanos;
    statistics_note_pause(pause->kind, &pause->record);
    log_pause(pause);
    if (flags.verify_after_gc)
        verify("after the collection");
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
    predictor_learn(number, &prediction, &result, facts.end_nanos - facts.start_nanos);
    sizing_after_young_pause(facts, &result);
    log_ages(&result);
    if (result.has_failed)
        log_info(LOG_GC_ERGO, PREFIX "Promotion failed", number);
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
