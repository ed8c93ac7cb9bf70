#include "gc/pause_log.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "gc/collector.h"
#include "gc/large_space.h"
#include "gc/phases.h"
#include "gc/workers.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"
#include "merapi/base/text.h"

#define PREFIX "GC(%" PRIu64 ") "
#define CHANGE "%" PRId64 "K(%" PRId64 "K)->%" PRId64 "K(%" PRId64 "K)"
#define CHANGE_OF(before, after) \
    (before).used >> 10, (before).committed >> 10, (after).used >> 10, (after).committed >> 10

struct region_counts {
    size_t eden;
    size_t survivor;
    size_t old;
    size_t humongous; /* As many as the large objects would fill. */
};

static struct region_counts regions_before;
static struct rusage processor_time_before;

static double millis(int64_t nanos) {
    return (double)nanos / NANOS_PER_MILLI;
}

static int64_t length_of(const struct pause *pause) {
    return pause->record.end_nanos - pause->record.start_nanos;
}

static size_t as_regions(size_t bytes) {
    return align_up(bytes, heap.region_size) >> heap.region_shift;
}

static struct region_counts count_regions(void) {
    return (struct region_counts){
        as_regions(regions_occupied(REGION_EDEN)), as_regions(regions_occupied(REGION_SURVIVOR)),
        as_regions(regions_occupied(REGION_OLD)), as_regions(large_space.young_bytes + large_space.old_bytes)};
}

static void append_name(struct text *out, const struct pause *pause) {
    text_printf(out, "Pause %s", pause->title);
    if (pause->cause)
        text_printf(out, " (%s)", pause->cause);
    if (pause->has_failed && collector->evacuates_old)
        text_append(out, " (Evacuation Failure: Allocation)");
}

void pause_log_begin(const struct pause *pause) {
    if (log_enabled(LOG_GC_START, LOG_LEVEL_INFO)) {
        TEXT(name);
        append_name(&name, pause);
        log_info(LOG_GC_START, PREFIX "%s", pause->number, text_string(&name));
    }
    if (collector->evacuates_old && pause->kind != PAUSE_CONCURRENT)
        log_info(LOG_GC_TASK, PREFIX "Using %u workers of %u for %s", pause->number, workers_count(), workers_count(),
                 pause->kind == PAUSE_YOUNG ? "evacuation" : "full compaction");
    regions_before = count_regions();
    if (log_enabled(LOG_GC_CPU, LOG_LEVEL_INFO))
        getrusage(RUSAGE_SELF, &processor_time_before);
}

void pause_log_ages(const struct pause *pause, const struct young_result *result) {
    log_debug(LOG_GC_AGE, PREFIX "Desired survivor size %zu bytes, new threshold %u (max threshold %d)", pause->number,
              sizing_present().survivor / 100 * flags.target_survivor_ratio, sizing_tenuring_threshold(),
              flags.max_tenuring_threshold);
    log_trace(LOG_GC_AGE, PREFIX "Age table:", pause->number);
    size_t total = 0;
    for (uint32_t age = 0; age < AGE_COUNT; age++) {
        total += result->survived[age];
        if (result->survived[age] > 0)
            log_trace(LOG_GC_AGE, PREFIX "- age %3u: %10zu bytes, %10zu total", pause->number, age + 1,
                      result->survived[age], total);
    }
}

/* The compactor names its phases as HotSpot's Parallel does. The other collectors there number theirs. */
static const char *phase_name(const struct phase *phase) {
    static const char *const names[][3] = {
        {"Marking Phase", "Phase 1: Mark live objects", "Phase 1: Mark live objects"},
        {"Summary Phase", "Phase 2: Compute new object addresses", "Phase 2: Prepare compaction"},
        {"Adjust Pointers", "Phase 3: Adjust pointers", "Phase 3: Adjust pointers"},
        {"Compaction Phase", "Phase 4: Move objects", "Phase 4: Compact heap"},
        {"Post Compact", "Post Compact", "Phase 5: Reset Metadata"},
    };
    for (size_t i = 0; collector != &parallel_collector && i < ARRAY_LENGTH(names); i++) {
        if (strcmp(phase->name, names[i][0]) == 0)
            return names[i][1 + collector->evacuates_old];
    }
    return phase->name;
}

static void log_evacuation_phases(const struct pause *pause) {
    static const char *const names[] = {"Pre Evacuate Collection Set", "Evacuate Collection Set",
                                        "Post Evacuate Collection Set", "Other"};
    enum { POST_EVACUATE = 2, OTHER };
    int64_t nanos[ARRAY_LENGTH(names)] = {[OTHER] = length_of(pause)};
    for (size_t i = 0; i < phases_count(); i++) {
        nanos[MIN(i, (size_t)POST_EVACUATE)] += phases_at(i).nanos;
        nanos[OTHER] -= phases_at(i).nanos;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        log_info(LOG_GC_PHASES, PREFIX "  %s: %.2fms", pause->number, names[i], millis(nanos[i]));
}

static void log_phases(const struct pause *pause) {
    bool is_evacuation = collector->evacuates_old && pause->kind == PAUSE_YOUNG;
    if (is_evacuation)
        log_evacuation_phases(pause);
    for (size_t i = 0; i < phases_count(); i++) {
        struct phase phase = phases_at(i);
        log_at(LOG_GC_PHASES, is_evacuation ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO, PREFIX "%s %.3fms", pause->number,
               phase_name(&phase), millis(phase.nanos));
    }
}

/* For the pauses that the predictor does not plan. */
static void explain_time(const struct pause *pause) {
    TEXT(list);
    struct phase longest = {.name = "the start and the end of the pause"};
    int64_t predicted_nanos = 0;
    for (size_t i = 0; i < phases_count(); i++) {
        struct phase phase = phases_at(i);
        text_printf(&list, "%s %s %.1f/%.1f", i == 0 ? ":" : ",", phase.name, millis(phase.predicted_nanos),
                    millis(phase.nanos));
        predicted_nanos += phase.predicted_nanos;
        longest = phase.nanos > longest.nanos ? phase : longest;
    }
    log_info(LOG_GC_ERGO, PREFIX "Predicted %.1fms, took %.1fms%s", pause->number, millis(predicted_nanos),
             millis(length_of(pause)), text_string(&list));
    bool has_target = collector->cycle || FLAG_IS_SET(max_gc_pause_millis);
    if (!has_target || millis(length_of(pause)) <= flags.max_gc_pause_millis)
        return;
    bool is_avoidable = pause->kind == PAUSE_FULL && collector->cycle && strcmp(pause->cause, "System.gc()") == 0;
    log_info(LOG_GC_ERGO, PREFIX "Missed the target of %dms: %.1fms went to %s; %s", pause->number,
             flags.max_gc_pause_millis, millis(longest.nanos), longest.name,
             is_avoidable ? "set -XX:+ExplicitGCInvokesConcurrent"
                          : "raise -XX:ParallelGCThreads or -XX:MaxGCPauseMillis");
}

static struct memory_usage sum_of(const struct memory_usage *pools, enum memory_pool last) {
    struct memory_usage sum = {0};
    for (enum memory_pool pool = 0; pool <= last; pool++) {
        sum.used += pools[pool].used;
        sum.committed += pools[pool].committed;
    }
    return sum;
}

static void log_regions(uint64_t number) {
    struct region_counts before = regions_before;
    struct region_counts after = count_regions();
    log_info(LOG_GC_HEAP, PREFIX "Eden regions: %zu->%zu(%zu)", number, before.eden, after.eden,
             as_regions(sizing_present().eden));
    log_info(LOG_GC_HEAP, PREFIX "Survivor regions: %zu->%zu(%zu)", number, before.survivor, after.survivor,
             MAX(as_regions(sizing_present().survivor), after.survivor));
    log_info(LOG_GC_HEAP, PREFIX "Old regions: %zu->%zu", number, before.old, after.old);
    log_info(LOG_GC_HEAP, PREFIX "Humongous regions: %zu->%zu", number, before.humongous, after.humongous);
}

static void log_generations(uint64_t number, const struct memory_usage *before, const struct memory_usage *after) {
    struct memory_usage young_before = sum_of(before, POOL_SURVIVOR);
    struct memory_usage young_after = sum_of(after, POOL_SURVIVOR);
    log_info(LOG_GC_HEAP, PREFIX "%s: " CHANGE " Eden: " CHANGE " From: " CHANGE, number, collector->young_log_name,
             CHANGE_OF(young_before, young_after), CHANGE_OF(before[POOL_EDEN], after[POOL_EDEN]),
             CHANGE_OF(before[POOL_SURVIVOR], after[POOL_SURVIVOR]));
    log_info(LOG_GC_HEAP, PREFIX "%s: " CHANGE, number, collector->old_log_name,
             CHANGE_OF(before[POOL_OLD], after[POOL_OLD]));
}

static void log_areas(const struct pause *pause) {
    const struct pause_record *record = &pause->record;
    if (collector->evacuates_old)
        log_regions(pause->number);
    else
        log_generations(pause->number, record->before, record->after);
    log_info(LOG_GC_METASPACE, PREFIX "Metaspace: " CHANGE, pause->number,
             CHANGE_OF(record->before[POOL_METASPACE], record->after[POOL_METASPACE]));
}

static void log_summary(const struct pause *pause) {
    struct memory_usage before = sum_of(pause->record.before, POOL_OLD);
    struct memory_usage after = sum_of(pause->record.after, POOL_OLD);
    TEXT(name);
    append_name(&name, pause);
    log_info(LOG_GC, PREFIX "%s %" PRId64 "M->%" PRId64 "M(%zuM) %.3fms", pause->number, text_string(&name),
             before.used >> 20, after.used >> 20, MIN((size_t)after.committed, heap.maximum) / MB,
             millis(length_of(pause)));
}

static double seconds_between(struct timeval start, struct timeval end) {
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_usec - start.tv_usec) / 1e6;
}

static void log_processor_time(const struct pause *pause) {
    struct rusage now;
    getrusage(RUSAGE_SELF, &now);
    log_info(LOG_GC_CPU, PREFIX "User=%.2fs Sys=%.2fs Real=%.2fs", pause->number,
             seconds_between(processor_time_before.ru_utime, now.ru_utime),
             seconds_between(processor_time_before.ru_stime, now.ru_stime),
             (double)length_of(pause) / NANOS_PER_SECOND);
}

void pause_log_end(const struct pause *pause) {
    log_phases(pause);
    if (pause->has_failed && !collector->evacuates_old)
        log_info(LOG_GC_PROMOTION, PREFIX "Promotion failed", pause->number);
    if (pause->has_failed && collector->evacuates_old)
        log_info(LOG_GC_ERGO,
                 PREFIX "Some live objects found no room and stayed in place; raise -Xmx or "
                        "-XX:G1ReservePercent",
                 pause->number);
    if (pause->kind != PAUSE_YOUNG && log_enabled(LOG_GC_ERGO, LOG_LEVEL_INFO))
        explain_time(pause);
    if (pause->kind != PAUSE_CONCURRENT)
        log_areas(pause);
    if (log_enabled(LOG_GC, LOG_LEVEL_INFO))
        log_summary(pause);
    if (log_enabled(LOG_GC_CPU, LOG_LEVEL_INFO))
        log_processor_time(pause);
}

void pause_log_fallback(const char *cause, const char *remedy) {
    log_info(LOG_GC_ERGO, "Falling back to a full collection: %s; %s", cause, remedy);
}
