#include "merapi/gc/statistics.h"

#include "gc/collector.h"
#include "gc/large_space.h"
#include "gc/sizing.h"
#include "gc/workers.h"
#include "merapi/base/arena.h"
#include "merapi/base/flags.h"
#include "merapi/base/os.h"
#include "merapi/code/code_cache.h"

static struct memory_usage peaks[POOL_COUNT]; /* Under the heap's lock. */
static int64_t initial_sizes[POOL_COUNT];
static struct pause_record cycle_record = {.is_cycle = true};

static struct lock counts_lock = LOCK_INITIALIZER(LOCK_RANK_LEAF); /* Guards what follows. */
static struct pause_statistics pauses[PAUSE_KIND_COUNT];
static struct memory_usage after_collection[HEAP_POOL_COUNT];
static bool keeps_reports;
static VECTOR(struct collection_report) reports;
static size_t reports_taken;

struct event statistics_report_event;

static struct memory_usage usage_of(enum memory_pool pool, size_t used, size_t committed, size_t maximum) {
    committed = MAX(committed, used);
    maximum = MAX(maximum, committed);
    return (struct memory_usage){initial_sizes[pool], (int64_t)used, (int64_t)committed,
                                 maximum > INT64_MAX ? -1 : (int64_t)maximum};
}

/* A large object counts as Eden's until its first pause, and as old from then on: it is never in a survivor space. */
static struct memory_usage heap_pool_usage(enum memory_pool pool) {
    struct generation_sizes now = sizing_present();
    struct generation_sizes most = sizing_largest();
    if (pool == POOL_EDEN)
        return usage_of(pool, regions_used(REGION_EDEN) + large_space.newborn_bytes, now.eden, most.eden);
    if (pool == POOL_SURVIVOR)
        return usage_of(pool, regions_used(REGION_SURVIVOR), now.survivor, most.survivor);
    size_t large = large_space.old_bytes + large_space.young_bytes - large_space.newborn_bytes;
    size_t in_regions = regions_used(REGION_OLD);
    return usage_of(pool, in_regions - MIN(old_hole_bytes(), in_regions) + large, now.old, most.old);
}

static struct memory_usage other_pool_usage(enum memory_pool pool) {
    if (pool == POOL_METASPACE)
        return usage_of(pool, metaspace_used(), metaspace_committed(), flags.max_metaspace_size);
    return usage_of(pool, code_cache_used(), code_cache_committed(), code_cache_capacity());
}

static bool is_heap_pool(enum memory_pool pool) {
    return (int)pool < HEAP_POOL_COUNT;
}

struct memory_usage statistics_pool_usage(enum memory_pool pool) {
    LOCK_SCOPE(&heap.lock);
    struct memory_usage usage = is_heap_pool(pool) ? heap_pool_usage(pool) : other_pool_usage(pool);
    struct memory_usage *peak = &peaks[pool];
    peak->initial = usage.initial;
    peak->used = MAX(peak->used, usage.used);
    peak->committed = MAX(peak->committed, usage.committed);
    peak->maximum = usage.maximum < 0 ? usage.maximum : MAX(peak->maximum, usage.maximum);
    return usage;
}

struct memory_usage statistics_pool_peak(enum memory_pool pool) {
    statistics_pool_usage(pool);
    LOCK_SCOPE(&heap.lock);
    return peaks[pool];
}

void statistics_reset_pool_peak(enum memory_pool pool) {
    struct memory_usage usage = statistics_pool_usage(pool);
    LOCK_SCOPE(&heap.lock);
    peaks[pool] = usage;
}

struct memory_usage statistics_pool_after_collection(enum memory_pool pool) {
    LOCK_SCOPE(&counts_lock);
    return after_collection[pool];
}

void statistics_measure_pools(struct memory_usage pools[POOL_COUNT]) {
    for (enum memory_pool pool = 0; pool < POOL_COUNT; pool++)
        pools[pool] = statistics_pool_usage(pool);
}

struct memory_usage statistics_total_usage(bool is_heap) {
    struct memory_usage total = {0};
    for (enum memory_pool pool = 0; pool < POOL_COUNT; pool++) {
        if (is_heap_pool(pool) != is_heap)
            continue;
        struct memory_usage usage = statistics_pool_usage(pool);
        total.initial += usage.initial;
        total.used += usage.used;
        total.committed += usage.committed;
        total.maximum = usage.maximum < 0 || total.maximum < 0 ? -1 : total.maximum + usage.maximum;
    }
    if (is_heap) { /* The generations borrow from each other, so their limits do not add up. */
        total.initial = (int64_t)flags.initial_heap_size;
        total.maximum = (int64_t)heap.maximum;
        total.committed = MIN(total.committed, total.maximum);
        total.used = MIN(total.used, total.committed);
    }
    return total;
}

const char *statistics_pool_name(enum memory_pool pool) {
    if (is_heap_pool(pool))
        return collector->pool_names[pool];
    return pool == POOL_METASPACE ? "Metaspace" : "CodeCache";
}

const char *statistics_pause_name(enum pause_kind kind) {
    return collector->pause_names[kind];
}

bool statistics_pause_collects(enum pause_kind kind, enum memory_pool pool) {
    if (kind == PAUSE_CONCURRENT)
        return pool == POOL_OLD;
    return is_heap_pool(pool) && (kind == PAUSE_FULL || pool != POOL_OLD || collector->evacuates_old);
}

bool statistics_record_collects(enum pause_kind kind, const struct pause_record *record, enum memory_pool pool) {
    if (record->is_cycle)
        return pool == POOL_OLD;
    if (kind == PAUSE_YOUNG && pool == POOL_OLD)
        return record->has_collected_old;
    return statistics_pause_collects(kind, pool);
}

struct pause_statistics statistics_of_pauses(enum pause_kind kind) {
    LOCK_SCOPE(&counts_lock);
    return pauses[kind];
}

uint32_t statistics_worker_count(void) {
    return workers_count();
}

void statistics_initialize(void) {
    for (enum memory_pool pool = 0; is_heap_pool(pool); pool++) {
        struct memory_usage usage = heap_pool_usage(pool);
        initial_sizes[pool] = usage.committed;
        after_collection[pool] = (struct memory_usage){.initial = usage.committed, .maximum = usage.maximum};
    }
}

void statistics_start_reports(void) {
    LOCK_SCOPE(&counts_lock);
    keeps_reports = true;
}

bool statistics_take_report(struct collection_report *report) {
    LOCK_SCOPE(&counts_lock);
    if (reports_taken == reports.count)
        return false;
    *report = reports.items[reports_taken++];
    if (reports_taken == reports.count)
        reports.count = reports_taken = 0;
    return true;
}

static void count_collection(enum pause_kind kind, const char *cause, const struct pause_record *record) {
    LOCK_SCOPE(&counts_lock);
    pauses[kind].count++;
    pauses[kind].last = *record;
    for (enum memory_pool pool = 0; is_heap_pool(pool); pool++) {
        if (statistics_record_collects(kind, record, pool))
            after_collection[pool] = record->after[pool];
    }
    if (!keeps_reports)
        return;
    if (!cause) /* Monitoring libraries know concurrent work by "No GC". */
        cause = kind == PAUSE_YOUNG ? "CMS Initial Mark" : "No GC";
    VECTOR_PUSH(&reports, (struct collection_report){kind, pauses[kind].count, cause, *record});
    event_signal(&statistics_report_event);
}

static bool counts_whole_cycles(void) {
    return !statistics_pause_name(PAUSE_CONCURRENT);
}

void statistics_note_pause(enum pause_kind kind, const char *cause, const struct pause_record *record) {
    bool is_part_of_cycle = kind == PAUSE_CONCURRENT && counts_whole_cycles();
    if (!is_part_of_cycle)
        count_collection(kind, cause, record);
    LOCK_SCOPE(&counts_lock);
    pauses[is_part_of_cycle ? PAUSE_FULL : kind].total_nanos += record->end_nanos - record->start_nanos;
}

void statistics_note_cycle_start(void) {
    cycle_record.start_nanos = os_uptime_nanos();
    statistics_measure_pools(cycle_record.before);
}

void statistics_note_cycle_end(void) {
    if (!counts_whole_cycles())
        return;
    statistics_measure_pools(cycle_record.after);
    cycle_record.end_nanos = os_uptime_nanos();
    count_collection(PAUSE_FULL, NULL, &cycle_record);
}

size_t heap_used(void) {
    return statistics_total_usage(true).used;
}

size_t heap_committed(void) {
    return statistics_total_usage(true).committed;
}

size_t heap_maximum(void) {
    return heap.maximum;
}

int64_t heap_millis_since_full_collection(void) {
    return (os_uptime_nanos() - statistics_of_pauses(PAUSE_FULL).last.end_nanos) / NANOS_PER_MILLI;
}
