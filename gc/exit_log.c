/* The summary of the heap that ends a log, in HotSpot's format. No generation here has addresses of its own, so each
 * shows those of the whole heap. */
#include <inttypes.h>

#include "gc/collector.h"
#include "merapi/base/log.h"

#define RANGE "[0x%016" PRIxPTR ", 0x%016" PRIxPTR ")"
#define HEAP_RANGE (uintptr_t) heap.base, (uintptr_t)heap.end

static void log_regions(enum log_set set) {
    LOCK_SCOPE(&heap.lock);
    size_t survivors = regions_occupied(REGION_SURVIVOR);
    size_t young = regions_occupied(REGION_EDEN) + survivors;
    log_info(set, "  region size %zuK, %zu young (%zuK), %zu survivors (%zuK)", heap.region_size / KB,
             young >> heap.region_shift, young / KB, survivors >> heap.region_shift, survivors / KB);
}

static void log_space(enum log_set set, const char *name, struct memory_usage usage) {
    log_info(set, "  %s space %" PRId64 "K, %3" PRId64 "%% used " RANGE, name, usage.committed >> 10,
             100 * usage.used / MAX(usage.committed, 1), HEAP_RANGE);
}

static void log_generation(enum log_set set, const char *name, int64_t committed, int64_t used) {
    log_info(set, " %-10s total %" PRId64 "K, used %" PRId64 "K " RANGE, name, committed >> 10, used >> 10, HEAP_RANGE);
}

static void log_generations(enum log_set set) {
    struct memory_usage eden = statistics_pool_usage(POOL_EDEN);
    struct memory_usage survivor = statistics_pool_usage(POOL_SURVIVOR);
    struct memory_usage old = statistics_pool_usage(POOL_OLD);
    log_generation(set, collector->young_log_name, eden.committed + survivor.committed, eden.used + survivor.used);
    log_space(set, "eden", eden);
    log_space(set, "from", survivor);
    log_space(set, "to  ", (struct memory_usage){.committed = survivor.committed});
    log_generation(set, collector->old_log_name, old.committed, old.used);
    log_space(set, collector == &parallel_collector ? "object" : "the ", old);
}

void heap_log_at_exit(void) {
    /* HotSpot 25 tags these lines gc+exit, and scripts for earlier releases ask for gc+heap+exit. */
    enum log_set set = log_enabled(LOG_GC_EXIT, LOG_LEVEL_INFO) ? LOG_GC_EXIT : LOG_GC_HEAP_EXIT;
    if (!log_enabled(set, LOG_LEVEL_INFO))
        return;
    log_info(set, "Heap");
    if (collector->evacuates_old) {
        log_info(set, " garbage-first heap   total reserved %zuK, committed %zuK, used %zuK " RANGE, heap.maximum / KB,
                 heap_committed() / KB, heap_used() / KB, HEAP_RANGE);
        log_regions(set);
    } else {
        log_generations(set);
    }
    struct memory_usage metaspace = statistics_pool_usage(POOL_METASPACE);
    log_info(set, " Metaspace       used %" PRId64 "K, committed %" PRId64 "K", metaspace.used >> 10,
             metaspace.committed >> 10);
}
