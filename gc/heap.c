/* Setting the heap up, and pinning. */
#include "merapi/gc/heap.h"

#include <unistd.h>

#include "gc/cards.h"
#include "gc/collector.h"
#include "gc/large_space.h"
#include "gc/references.h"
#include "gc/root_set.h"
#include "gc/sizing.h"
#include "gc/tlab.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"

enum { PROCESSORS_FULLY_USED = 8 };

const struct collector *collector;

/* Memory bandwidth runs out before processors do, so a big machine gives five workers for every further eight. */
static uint32_t choose_worker_count(void) {
    if (!collector->is_parallel)
        return 1;
    if (flags.parallel_gc_threads == 0) {
        int processors = MIN(os_processor_count(), 1024);
        int further = MAX(processors - PROCESSORS_FULLY_USED, 0);
        FLAG_SET_ERGONOMIC(parallel_gc_threads, processors - further + further * 5 / 8);
    }
    return flags.parallel_gc_threads;
}

static void thread_attached(struct thread *self) {
    cards_attach(self);
    self->snapshot.is_active = heap_is_marking;
}

static uint64_t bytes_of_ended_threads; /* Guarded by the lock of the list of threads. */

static void thread_detaching(struct thread *self) {
    tlab_retire(&self->tlab);
    if (heap_is_marking)
        heap_flush_snapshot(self);
    bytes_of_ended_threads += self->tlab.retired_bytes;
}

uint64_t heap_total_allocated_bytes(void) {
    uint64_t total = bytes_of_ended_threads;
    for (size_t i = 0; i < threads_count(); i++)
        total += heap_allocated_bytes(threads_at(i));
    return total;
}

static void log_configuration(void) {
    log_info(LOG_GC, "Using %s", collector->name);
    log_info(LOG_GC_INIT, "CPUs: %ld total, %d available", sysconf(_SC_NPROCESSORS_CONF), os_processor_count());
    log_info(LOG_GC_INIT, "Memory: %zuM", os_physical_memory() / MB);
    log_info(LOG_GC_INIT, "Compressed Oops: Enabled (Zero based), Oop shift amount: %u", object_layout.reference_shift);
    bool is_in_megabytes = heap.region_size >= MB;
    log_info(LOG_GC_INIT, "Heap Region Size: %zu%c", heap.region_size / (is_in_megabytes ? MB : KB),
             is_in_megabytes ? 'M' : 'K');
    log_info(LOG_GC_INIT, "Heap Initial Capacity: %zuM", heap_committed() / MB);
    log_info(LOG_GC_INIT, "Heap Max Capacity: %zuM", heap.maximum / MB);
    log_info(LOG_GC_INIT, "Parallel Workers: %u", workers_count());
    if (collector->cycle)
        log_info(LOG_GC_INIT, "Concurrent Workers: %d", flags.concurrent_gc_threads);
}

static const struct collector *choose_collector(void) {
    if (flags.use_g1_gc)
        return &g1_collector;
    if (flags.use_conc_mark_sweep_gc)
        return &cms_collector;
    if (flags.use_par_new_gc)
        return &par_new_collector;
    return flags.use_serial_gc ? &serial_collector : &parallel_collector;
}

bool heap_marks_concurrently(void) {
    return collector->cycle != NULL;
}

void heap_initialize(void) {
    static const struct thread_observer observer = {thread_attached, thread_detaching};
    collector = choose_collector();
    geometry_initialize(sizing_choose_maximum());
    cards_initialize(heap_marks_concurrently());
    regions_initialize();
    large_space_initialize();
    workers_initialize(choose_worker_count());
    root_set_initialize();
    references_initialize();
    young_initialize();
    sizing_initialize();
    if (collector->cycle && flags.concurrent_gc_threads == 0)
        FLAG_SET_ERGONOMIC(concurrent_gc_threads, (int)MAX((workers_count() + 2) / 4, 1));
    if (collector->initialize)
        collector->initialize();
    statistics_initialize();
    threads_add_observer(&observer);
    log_configuration();
}

/* Relaxed: the safepoint that starts a pause orders these before the collector's loads. */
void heap_pin(struct object *object) {
    atomic_fetch_add_explicit(&heap.pins[region_number(object)], 1, memory_order_relaxed);
}

void heap_unpin(struct object *object) {
    uint32_t pins = atomic_fetch_sub_explicit(&heap.pins[region_number(object)], 1, memory_order_relaxed);
    GUARANTEE(pins > 0, "a JNI critical section was released more often than it was entered");
}

bool heap_contains(const void *address) {
    return (const char *)address >= heap.base && (const char *)address < heap.end;
}
