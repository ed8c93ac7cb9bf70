/* The options that size the heap and its generations. Pauses whose length matters are made up, and not timed. */
#include "gc/sizing.h"

#include <sys/mman.h>

#include "gc/collector.h"
#include "gc/predictor.h"
#include "gc/regions.h"
#include "merapi/base/os.h"
#include "test/unit/gc/scenarios.h"

static size_t maximum(struct thread *self UNUSED) {
    return heap.maximum;
}

static size_t committed(struct thread *self UNUSED) {
    return heap_committed();
}

static size_t eden(struct thread *self UNUSED) {
    return sizing_present().eden;
}

static size_t survivor(struct thread *self UNUSED) {
    return sizing_present().survivor;
}

static size_t largest_young(struct thread *self UNUSED) {
    return sizing_largest().eden + 2 * sizing_largest().survivor;
}

static size_t resident(struct thread *self UNUSED) {
    size_t pages = heap.maximum / os_page_size();
    AUTO_FREE unsigned char *states = memory_allocate_zeroed(pages);
    assert_int_equal(mincore(heap.base, heap.maximum, states), 0);
    size_t count = 0;
    for (size_t i = 0; i < pages; i++)
        count += states[i] & 1;
    return count * os_page_size();
}

static size_t resident_after_a_peak(struct thread *self) {
    struct handle list = new_list(self, 40 * MB);
    assert_true(heap_committed() >= 40 * MB && resident(self) >= 40 * MB);
    *list.slot = NULL;
    heap_collect_explicitly(self);
    return resident(self);
}

static size_t old_free_percent(struct thread *self) {
    new_list(self, 12 * MB);
    heap_collect_explicitly(self);
    return 100 - 100 * sizing_old_occupied() / sizing_present().old;
}

static size_t young_after_pauses_of_five_percent(struct thread *self UNUSED) {
    for (int64_t end = NANOS_PER_SECOND; end < 20 * NANOS_PER_SECOND; end += NANOS_PER_SECOND)
        sizing_after_young_pause((struct pause_facts){.start_nanos = end - NANOS_PER_SECOND / 20, .end_nanos = end},
                                 &(struct young_result){0});
    return sizing_present().eden + 2 * sizing_present().survivor;
}

static size_t eden_after_a_slow_pause(struct thread *self) {
    struct young_result result = {.promoted = {8 * MB}, .eden_bytes = 8 * MB};
    result.part_nanos[PART_COPYING] = NANOS_PER_SECOND;
    predictor_learn(0, &(struct prediction){0}, &result, NANOS_PER_SECOND);
    for (int64_t pauses = pauses_so_far(PAUSE_YOUNG); pauses_so_far(PAUSE_YOUNG) == pauses;)
        new_array(self, byte_array_class, 1000);
    return sizing_present().eden;
}

/* With half of the heap free, and nine tenths of the time in pauses. */
static size_t thrashes(struct thread *self) {
    new_list(self, heap.maximum / 2);
    heap_collect_explicitly(self);
    sizing_forgive_thrashing();
    int64_t end = os_uptime_nanos();
    for (int i = 0; i < 6; i++) {
        end += 10 * NANOS_PER_SECOND;
        sizing_after_full_pause((struct pause_facts){.start_nanos = end - 9 * NANOS_PER_SECOND, .end_nanos = end});
    }
    return sizing_is_thrashing();
}

static size_t young_pauses_when_promotion_would_not_fit(struct thread *self) {
    new_list(self, 66 * MB);
    heap_collect_explicitly(self);
    new_list(self, MB);
    assert_true(sizing_promotion_is_safe());
    sizing_after_young_pause((struct pause_facts){.end_nanos = os_uptime_nanos()},
                             &(struct young_result){.promoted = {30 * MB}});
    eden_space.limit = 20 * MB;
    int64_t young = pauses_so_far(PAUSE_YOUNG);
    for (int64_t full = pauses_so_far(PAUSE_FULL);
         pauses_so_far(PAUSE_FULL) == full && pauses_so_far(PAUSE_YOUNG) == young;)
        new_array(self, byte_array_class, 1000);
    return (size_t)(pauses_so_far(PAUSE_YOUNG) - young);
}

static size_t pauses_until_promotion(struct thread *self) {
    struct handle list = new_list(self, 256 * KB);
    size_t pauses = 0;
    for (; region_of(handle_get(list))->kind != REGION_OLD; pauses++) {
        for (int i = 0; i < 1000; i++)
            new_array(self, byte_array_class, 1000);
        collect_young(self);
    }
    return pauses;
}

#define GROWING "-Xmx512m -XX:NewSize=8m -XX:MaxNewSize=32m "
#define SURVIVORS "-Xmn20m -XX:SurvivorRatio=8 "

int main(void) {
    static const struct option_scenario scenarios[] = {
        {EVERY, "-XX:MaxRAM=1g", maximum, 256 * MB, 256 * MB},
        {EVERY, "-XX:MaxRAM=1g -XX:MaxRAMPercentage=50", maximum, 512 * MB, 512 * MB},
        {EVERY, "-XX:MaxRAM=128m", maximum, 64 * MB, 64 * MB},
        {EVERY, "-XX:MaxRAM=128m -XX:MinRAMPercentage=25", maximum, 32 * MB, 32 * MB},
        {EVERY, "-XX:InitialHeapSize=12m", committed, 10 * MB, 13 * MB},
        {EVERY, "-XX:MaxRAM=1g -XX:InitialRAMPercentage=3.125", committed, 28 * MB, 33 * MB},
        {EVERY, "-Xms24m", resident, 0, 0},
        {EVERY, "-Xms24m -XX:+AlwaysPreTouch", resident, 24 * MB, 26 * MB},
        {EVERY, "-Xms6m -XX:MaxHeapFreeRatio=50", resident_after_a_peak, 0, 8 * MB},
        {EVERY, "-Xms48m -XX:MaxHeapFreeRatio=50", resident_after_a_peak, 40 * MB, 96 * MB},
        {EVERY, "-Xms6m -XX:MaxHeapFreeRatio=20", old_free_percent, 5, 20},
        {EVERY, "-Xms6m -XX:MinHeapFreeRatio=80 -XX:MaxHeapFreeRatio=80 -Xmn4m", old_free_percent, 79, 81},

        {EVERY, "-XX:NewRatio=3", largest_young, 23 * MB, 25 * MB},
        {EVERY, "-XX:MaxNewSize=10m", largest_young, 10 * MB, 10 * MB},
        {EVERY, "-Xmn24m -XX:SurvivorRatio=4", eden, 16 * MB, 16 * MB},
        {EVERY, "-Xmn24m -XX:SurvivorRatio=1", survivor, 8 * MB, 8 * MB},
        {EVERY, SURVIVORS "-XX:MaxTenuringThreshold=4", pauses_until_promotion, 5, 5},
        {EVERY, SURVIVORS "-XX:MaxTenuringThreshold=4 -XX:TargetSurvivorRatio=5", pauses_until_promotion, 2, 2},
        {PARALLEL | G1, SURVIVORS "-XX:InitialTenuringThreshold=0", pauses_until_promotion, 1, 1},
        {PARALLEL | G1, SURVIVORS "-XX:InitialTenuringThreshold=1", pauses_until_promotion, 2, 2},
        {PARALLEL | G1, SURVIVORS "-XX:InitialTenuringThreshold=15", pauses_until_promotion, 4, 4},
        {EVERY, SURVIVORS "-XX:-UseAdaptiveSizePolicy", pauses_until_promotion, 16, 16},

        {EVERY, GROWING "-XX:GCTimeRatio=99", young_after_pauses_of_five_percent, 31 * MB, 32 * MB},
        {EVERY, GROWING "-XX:GCTimeRatio=9", young_after_pauses_of_five_percent, 8 * MB, 8 * MB},
        {PARALLEL, GROWING "-XX:-UseAdaptiveSizePolicy", young_after_pauses_of_five_percent, 8 * MB, 8 * MB},
        {PARALLEL, "-Xms96m", eden_after_a_slow_pause, 20 * MB, 32 * MB},
        {PARALLEL | G1 | CMS, "-Xms96m -XX:MaxGCPauseMillis=100", eden_after_a_slow_pause, 0, 4 * MB},

        {EVERY, "-XX:GCTimeLimit=80 -XX:GCHeapFreeLimit=60", thrashes, true, true},
        {EVERY, "-XX:GCTimeLimit=80 -XX:GCHeapFreeLimit=60 -XX:-UseGCOverheadLimit", thrashes, false, false},
        {PARALLEL, "-XX:GCHeapFreeLimit=60", thrashes, false, false},
        {PARALLEL, "-XX:GCTimeLimit=80", thrashes, false, false},
        {SERIAL | PARALLEL | CMS, "-Xms96m -Xmn24m", young_pauses_when_promotion_would_not_fit, 0, 0},
    };
    return run_option_scenarios(scenarios, ARRAY_LENGTH(scenarios));
}
