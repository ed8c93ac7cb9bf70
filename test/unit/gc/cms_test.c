/* CMS's holes, its flags and its two fallbacks. The verifier checks the heap after every pause. */
#include <string.h>

#include "gc/cms/holes.h"
#include "gc/collector.h"
#include "gc/sizing.h"
#include "gc/workers.h"
#include "merapi/base/flags.h"
#include "merapi/threads/safepoint.h"
#include "test/unit/gc/fixtures.h"

enum { SLOT_COUNT = 20000, SMALL_LENGTH = 400, LONG_LENGTH = 6000 };

static struct thread *self;
static struct handle table; /* Of byte arrays, each filled with the low byte of its index. */

static bool keep(int32_t index, int32_t length) {
    struct object *array = new_array(self, byte_array_class, length);
    if (array) {
        memset(array_elements(array), index, length);
        array_store(self, handle_get(table), index, array);
    }
    return array != NULL;
}

static struct object *kept(int32_t index) {
    return array_load(handle_get(table), index);
}

static int32_t count_intact(void) {
    int32_t count = 0;
    for (int32_t i = 0; i < SLOT_COUNT; i++) {
        if (!kept(i))
            continue;
        const uint8_t *bytes = array_elements(kept(i));
        assert_int_equal(bytes[0], (uint8_t)i);
        assert_memory_equal(bytes, bytes + 1, array_length(kept(i)) - 1);
        count++;
    }
    return count;
}

static void collect(enum effort effort, const char *cause) {
    safepoint_begin(self, "Test");
    collector->collect(effort, cause);
    safepoint_end(self);
}

static void drop_every_other(void) {
    for (int32_t i = 0; i < SLOT_COUNT; i += 2)
        array_store(self, handle_get(table), i, NULL);
}

/* Two thirds of the heap are small arrays, side by side. */
static int fill(void **state UNUSED) {
    self = thread_current();
    flags.use_cms_compact_at_full_collection = true;
    flags.cms_full_gcs_before_compaction = 0;
    flags.cms_initiating_occupancy_fraction = 100;
    table = handle_new(self, new_array(self, object_array_class, SLOT_COUNT));
    for (int32_t i = 0; i < SLOT_COUNT; i++)
        assert_true(keep(i, SMALL_LENGTH));
    collect(EFFORT_LAST_RESORT, "Test");
    return 0;
}

static int empty(void **state UNUSED) {
    *table.slot = NULL;
    collect(EFFORT_LAST_RESORT, "Test");
    return 0;
}

TEST(promotion_fills_the_holes_that_a_sweep_leaves) {
    size_t regions_before = regions_occupied(REGION_OLD);
    size_t used_before = sizing_old_occupied();
    struct object *survivor = kept(1);
    drop_every_other();
    cycle_run(self, "Test");
    assert_ptr_equal(kept(1), survivor);
    assert_in_range(sizing_old_occupied(), used_before / 100 * 49, used_before / 100 * 52);

    for (int32_t i = 0; i < SLOT_COUNT; i += 2)
        assert_true(keep(i, SMALL_LENGTH));
    collect(EFFORT_ROUTINE, "Test");
    assert_in_range(regions_occupied(REGION_OLD), 0, regions_before + heap.region_size);
    assert_int_equal(count_intact(), SLOT_COUNT);
}

TEST(holes_coalesce_and_empty_regions_go_back) {
    drop_every_other();
    cycle_run(self, "Test");
    for (int32_t i = 1; i < SLOT_COUNT; i += 2) {
        if (i % 100 != 1 || i > SLOT_COUNT / 2)
            array_store(self, handle_get(table), i, NULL);
    }
    size_t regions_before = regions_occupied(REGION_OLD);
    cycle_run(self, "Test");
    size_t regions_after = regions_occupied(REGION_OLD);
    assert_in_range(regions_after, 0, regions_before / 10 * 6);

    int32_t count = count_intact();
    for (int32_t i = 0; i < 400; i++)
        assert_true(keep(2 * i, LONG_LENGTH));
    collect(EFFORT_ROUTINE, "Test");
    assert_in_range(regions_occupied(REGION_OLD), 0, regions_after + heap.region_size);
    assert_int_equal(count_intact(), count + 400);
}

/* Half the old generation is holes, but none holds a long array. All of them fit only after a compaction. */
static const char *promote_into_fragments(void) {
    drop_every_other();
    cycle_run(self, "Test");
    int32_t count = (int32_t)((heap_room() + holes_bytes() / 3) / LONG_LENGTH);
    capture_begin();
    int32_t added = 0;
    while (added < count && keep(2 * added, LONG_LENGTH))
        added++;
    const char *log = capture_end();
    assert_int_equal(added, count);
    assert_int_equal(count_intact(), SLOT_COUNT / 2 + count);
    return log;
}

TEST(fragments_cause_a_promotion_failure_that_loses_nothing) {
    const char *log = promote_into_fragments();
    assert_contains(log, "Pause Full (Promotion Failure)");
    assert_contains(log, "in holes that are too small");
    assert_contains(log, "compacts, on one worker");
    assert_null(strstr(log, "Concurrent Mode Failure"));
}

TEST(the_last_resort_compacts_whatever_the_flags_say) {
    flags.use_cms_compact_at_full_collection = false;
    assert_matches(promote_into_fragments(), "sweeps in place.*compacts");
}

/* The world stays stopped from the cycle's start, so no background thread can end it in time. */
TEST(a_full_heap_during_a_cycle_is_a_concurrent_mode_failure_that_loses_nothing) {
    size_t size = array_size(byte_array_class, SMALL_LENGTH);
    drop_every_other();
    capture_begin();
    safepoint_begin(self, "Test");
    collector->start_cycle("Allocation Failure");
    struct object *young = (struct object *)space_allocate(&eden_space, size, size).top;
    memcpy(young, kept(1), size);
    array_store(self, handle_get(table), 1, young);
    while (collector->allocate_old(size, size).top)
        continue;
    collector->collect(EFFORT_ROUTINE, "Allocation Failure");
    safepoint_end(self);
    const char *log = capture_end();
    assert_matches(log, "Pause Initial Mark [0-9]+M.*Concurrent Mark Abort.*Pause Full \\(Concurrent Mode Failure\\)");
    assert_contains(log, "lower -XX:CMSInitiatingOccupancyFraction");
    assert_null(strstr(log, "Promotion Failure"));
    assert_int_equal(count_intact(), SLOT_COUNT / 2);
}

TEST(fallbacks_sweep_in_place_until_it_is_a_compactions_turn) {
    flags.cms_full_gcs_before_compaction = 2;
    drop_every_other();
    size_t regions_before = regions_occupied(REGION_OLD);
    struct object *middle = kept(SLOT_COUNT / 2 + 1);
    for (int i = 0; i < 2; i++) {
        collect(EFFORT_FULL, "Allocation Failure");
        assert_ptr_equal(kept(SLOT_COUNT / 2 + 1), middle);
        assert_in_range(holes_bytes(), regions_before / 100 * 45, regions_before / 100 * 55);
    }
    collect(EFFORT_FULL, "Allocation Failure");
    assert_in_range(regions_occupied(REGION_OLD), 0, regions_before / 100 * 55);
    assert_int_equal(count_intact(), SLOT_COUNT / 2);
}

TEST(a_flag_adds_a_young_pause_before_remark) {
    flags.cms_scavenge_before_remark = true;
    capture_begin();
    cycle_run(self, "Test");
    const char *log = capture_end();
    flags.cms_scavenge_before_remark = false;
    assert_matches(log, "Concurrent Mark.*Pause Young \\(CMS Final Remark\\).*Pause Remark.*Concurrent Sweep");
}

TEST(each_kind_of_pause_has_the_workers_that_its_flag_gives) {
    for (int is_on = 0; is_on <= 1; is_on++) {
        flags.use_par_new_gc = flags.cms_parallel_remark_enabled = is_on;
        flags.cms_parallel_full_gc = !is_on;
        collect(EFFORT_ROUTINE, "Test");
        assert_int_equal(workers_active(), is_on ? workers_count() : 1);
        collect(EFFORT_FULL, "Test");
        assert_int_equal(workers_active(), is_on ? 1 : workers_count());
        cycle_run(self, "Test");
        assert_int_equal(workers_active(), is_on ? workers_count() : 1);
    }
    assert_int_equal(count_intact(), SLOT_COUNT);
}

#define FILLED(name) cmocka_unit_test_setup_teardown(name, fill, empty)

int main(void) {
    static const char *const heaps[] = {
        "-XX:+UseConcMarkSweepGC -Xmx12m -Xmn1m -XX:MaxTenuringThreshold=0 -XX:ParallelGCThreads=3 "
        "-XX:+UseCMSInitiatingOccupancyOnly -XX:+VerifyAfterGC -Xlog:gc,gc+ergo",
    };
    const struct CMUnitTest tests[] = {
        FILLED(promotion_fills_the_holes_that_a_sweep_leaves),
        FILLED(holes_coalesce_and_empty_regions_go_back),
        FILLED(fragments_cause_a_promotion_failure_that_loses_nothing),
        FILLED(the_last_resort_compacts_whatever_the_flags_say),
        FILLED(a_full_heap_during_a_cycle_is_a_concurrent_mode_failure_that_loses_nothing),
        FILLED(fallbacks_sweep_in_place_until_it_is_a_compactions_turn),
        FILLED(a_flag_adds_a_young_pause_before_remark),
        FILLED(each_kind_of_pause_has_the_workers_that_its_flag_gives),
    };
    return RUN_WITH_EACH_HEAP(heaps, tests);
}
