/* The options of G1. */
#include <time.h>

#include "gc/collector.h"
#include "gc/g1/candidates.h"
#include "gc/regions.h"
#include "gc/sizing.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"
#include "test/unit/gc/scenarios.h"

static size_t region_size(struct thread *self UNUSED) {
    return heap.region_size;
}

static size_t eden(struct thread *self UNUSED) {
    return sizing_present().eden;
}

static size_t largest_young(struct thread *self UNUSED) {
    return sizing_largest().eden + 2 * sizing_largest().survivor;
}

static void collect_routinely(struct thread *self) {
    safepoint_begin(self, "Test");
    collector->collect(EFFORT_ROUTINE, "Test");
    safepoint_end(self);
}

static size_t old_percent_at_next_cycle(struct thread *self) {
    for (uint64_t count = cycle_count(); !cycle_is_active() && cycle_count() == count;) {
        new_list(self, MB);
        collect_routinely(self);
    }
    return 100 * sizing_old_occupied() / heap.maximum;
}

static size_t old_percent_at_second_cycle(struct thread *self) {
    cycle_run(self, "Test");
    return old_percent_at_next_cycle(self);
}

/* Leaves 24 MB of old regions half alive, and marked. */
static void mark_half_dead_regions(struct thread *self) {
    struct handle list = new_list(self, 24 * MB);
    heap_collect_explicitly(self);
    for (struct object *node = handle_get(list); node; node = object_load(node, array_reference_offset(0))) {
        const struct object *next = object_load(node, array_reference_offset(0));
        array_store(self, node, 0, next ? object_load(next, array_reference_offset(0)) : NULL);
    }
    cycle_run(self, "Test");
}

static size_t mixed_pauses(struct thread *self) {
    mark_half_dead_regions(self);
    size_t pauses = 0;
    for (; candidates_exist(); pauses++)
        collect_routinely(self);
    return pauses;
}

static size_t old_after_mixed_pauses(struct thread *self) {
    mixed_pauses(self);
    return sizing_old_occupied();
}

static size_t threads_in_a_cycle(struct thread *self) {
    cycle_run(self, "Test");
    return threads_count();
}

/* Without the option this would wait for ever. */
static size_t pauses_while_idle(struct thread *self) {
    new_node(self, 0);
    while (cycle_count() == 0) {
        thread_become_blocked(self);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        thread_become_running(self);
    }
    return (size_t)pauses_so_far(PAUSE_CONCURRENT);
}

#define PROMOTING "-Xms96m -Xmn4m -XX:MaxTenuringThreshold=0 "
#define NO_EARLY_CYCLE "-Xms96m -Xmn4m -XX:InitiatingHeapOccupancyPercent=90 "

int main(void) {
    static const struct option_scenario scenarios[] = {
        {G1, "-XX:G1HeapRegionSize=2m", region_size, 2 * MB, 2 * MB},
        {G1, "-XX:MaxGCPauseMillis=1", eden, 0, 4 * MB},
        {G1, "-XX:MaxGCPauseMillis=1 -XX:G1NewSizePercent=25", eden, 15 * MB, 24 * MB},
        {G1, "-XX:G1MaxNewSizePercent=25", largest_young, 23 * MB, 25 * MB},
        {G1, PROMOTING, old_percent_at_next_cycle, 45, 50},
        {G1, PROMOTING "-XX:InitiatingHeapOccupancyPercent=20", old_percent_at_next_cycle, 20, 25},
        {G1, PROMOTING "-XX:-G1UseAdaptiveIHOP", old_percent_at_second_cycle, 45, 50},
        {G1, PROMOTING, old_percent_at_second_cycle, 80, 90},
        {G1, PROMOTING "-XX:G1ReservePercent=30", old_percent_at_second_cycle, 60, 70},
        {G1, NO_EARLY_CYCLE, old_after_mixed_pauses, 12 * MB, 15 * MB},
        {G1, NO_EARLY_CYCLE "-XX:G1HeapWastePercent=25", old_after_mixed_pauses, 17 * MB, 20 * MB},
        {G1, NO_EARLY_CYCLE "-XX:G1MixedGCLiveThresholdPercent=40", mixed_pauses, 0, 0},
        {G1, NO_EARLY_CYCLE "-XX:MaxGCPauseMillis=1 -XX:G1MixedGCCountTarget=2", mixed_pauses, 1, 2},
        {G1 | CMS, "-XX:ConcGCThreads=3", threads_in_a_cycle, 4, 4},
        {G1, "-XX:G1PeriodicGCInterval=10", pauses_while_idle, 1, SIZE_MAX},
    };
    return run_option_scenarios(scenarios, ARRAY_LENGTH(scenarios));
}
