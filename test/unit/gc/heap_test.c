#include "merapi/gc/heap.h"

#include <string.h>

#include "gc/cards.h"
#include "gc/large_space.h"
#include "gc/regions.h"
#include "gc/verifier.h"
#include "test/unit/gc/fixtures.h"

#define BEGIN_TEST()                        \
    struct thread *self = thread_current(); \
    heap_collect_explicitly(self);          \
    HANDLE_SCOPE(self)

static enum region_kind kind_of(struct handle object) {
    return region_of(handle_get(object))->kind;
}

/* Returns how many bytes it added to the list before it reached the limit, or the heap was full. */
static size_t hoard(struct thread *self, struct handle list, int32_t length, size_t limit) {
    size_t size = 0;
    for (struct object *array; size < limit && (array = new_array(self, object_array_class, length));) {
        array_store(self, array, 0, handle_get(list));
        *list.slot = array;
        size += array_size(object_array_class, length);
    }
    return size;
}

TEST(an_object_is_promoted_at_the_tenuring_threshold) {
    BEGIN_TEST();
    struct handle node = handle_new(self, new_node(self, 5));
    assert_int_equal(kind_of(node), REGION_EDEN);
    for (int pause = 1; pause <= 3; pause++) {
        collect_young(self);
        assert_int_equal(kind_of(node), pause <= 2 ? REGION_SURVIVOR : REGION_OLD);
    }
    assert_int_equal(node_value(handle_get(node)), 5);
}

TEST(a_pinned_object_stays_put_and_moves_again_once_unpinned) {
    BEGIN_TEST();
    new_node(self, 0);
    struct object *address = new_node(self, 6);
    struct handle node = handle_new(self, address);
    heap_pin(address);
    collect_young(self);
    assert_int_equal(kind_of(node), REGION_SURVIVOR);
    heap_collect_explicitly(self);
    assert_ptr_equal(handle_get(node), address);
    heap_unpin(address);
    heap_collect_explicitly(self);
    assert_ptr_not_equal(handle_get(node), address);
    assert_int_equal(node_value(handle_get(node)), 6);
}

TEST(stores_into_young_objects_leave_pauses_no_cards_to_scan) {
    BEGIN_TEST();
    collect_young(self);
    hoard(self, handle_new(self, NULL), 4, MB);
    hoard(self, handle_new(self, NULL), 100000, MB);
    stripe_list stripes = {0};
    cards_gather_stripes(&stripes, &heap.card_table);
    assert_int_equal(stripes.count, 0);
}

TEST(young_pauses_alone_free_large_arrays_whose_pages_come_back_zeroed) {
    BEGIN_TEST();
    int64_t full_pauses = pauses_so_far(PAUSE_FULL);
    for (int i = 0; i < 100; i++) {
        int32_t length = (int32_t)(100 * KB + random_below(heap_maximum() / 4));
        uint8_t *bytes = array_elements(new_array(self, byte_array_class, length));
        assert_true(bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0);
        memset(bytes, 1, length);
    }
    assert_int_equal(pauses_so_far(PAUSE_FULL), full_pauses);
}

TEST(nearly_all_of_the_heap_fills_in_few_pauses_and_is_usable_again) {
    BEGIN_TEST();
    struct handle list = handle_new(self, NULL);
    for (int32_t length = 5; length < 1000000; length *= 40) {
        int64_t young_pauses = pauses_so_far(PAUSE_YOUNG);
        assert_in_range(hoard(self, list, length, SIZE_MAX), heap_maximum() / 100 * 85, heap_maximum());
        assert_in_range(pauses_so_far(PAUSE_YOUNG) - young_pauses, 1, 40);
        *list.slot = NULL;
    }
    assert_null(heap_allocate(self, 16 * GB));
    assert_non_null(new_node(self, 1));
}

TEST(memory_that_is_no_longer_needed_goes_back) {
    BEGIN_TEST();
    struct handle list = handle_new(self, NULL);
    hoard(self, list, 100, heap_maximum() / 3);
    hoard(self, list, 100000, heap_maximum() / 3);
    assert_true(heap_used() >= heap_maximum() / 3 * 2);
    *list.slot = NULL;
    for (int i = 0; i < 16; i++)
        heap_collect_explicitly(self);
    assert_int_equal(heap_used(), 0);
    assert_true(regions_spare() + large_space_spare() < heap_maximum() / 4);
}

TEST(a_thread_is_charged_exactly_what_it_allocates) {
    BEGIN_TEST();
    uint64_t expected = heap_allocated_bytes(self);
    for (int i = 0; i < 20000; i++) {
        int32_t length = (int32_t)random_below(i % 100 == 0 ? 200000 : 2000);
        new_array(self, byte_array_class, length);
        expected += array_size(byte_array_class, length);
    }
    assert_int_equal(heap_allocated_bytes(self), expected);
}

static struct object *old_node(void) {
    struct thread *self = thread_current();
    struct handle node = handle_new(self, new_node(self, 0));
    heap_collect_explicitly(self);
    return handle_get(node);
}

static void forget_the_barrier(void) {
    struct object *holder = old_node();
    *slot_at(holder, NODE_RIGHT) = reference_encode(new_node(thread_current(), 0));
    verifier_run("here");
}

static void keep_a_raw_pointer_across_a_pause(void) {
    struct object *stale = new_node(thread_current(), 0);
    collect_young(thread_current());
    handle_new(thread_current(), stale);
    verifier_run("here");
}

static void overwrite_a_header(void) {
    old_node()->header = 0;
    verifier_run("here");
}

TEST(the_verifier_names_the_fault_and_who_holds_it) {
    BEGIN_TEST();
    assert_aborts(forget_the_barrier, "is young, but the card is clean [cards.old]; found at offset 12 of the Node");
    assert_aborts(keep_a_raw_pointer_across_a_pause, "in a free region, is beyond what is allocated");
    assert_aborts(overwrite_a_header, "has a header that names no class; found in the thread's root");
}

int main(void) {
    static const char *const heaps[] = {
        "-XX:+UseSerialGC -Xmx32m -Xmn4m -XX:MaxTenuringThreshold=2",
        "-XX:+UseParallelGC -Xmx48m -Xmn6m -XX:MaxTenuringThreshold=2",
        "-XX:+UseG1GC -Xmx48m -Xmn6m -XX:MaxTenuringThreshold=2",
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_verifier_names_the_fault_and_who_holds_it), /* It forks, so it precedes any helper. */
        cmocka_unit_test(an_object_is_promoted_at_the_tenuring_threshold),
        cmocka_unit_test(a_pinned_object_stays_put_and_moves_again_once_unpinned),
        cmocka_unit_test(stores_into_young_objects_leave_pauses_no_cards_to_scan),
        cmocka_unit_test(young_pauses_alone_free_large_arrays_whose_pages_come_back_zeroed),
        cmocka_unit_test(nearly_all_of_the_heap_fills_in_few_pauses_and_is_usable_again),
        cmocka_unit_test(memory_that_is_no_longer_needed_goes_back),
        cmocka_unit_test(a_thread_is_charged_exactly_what_it_allocates),
    };
    return RUN_WITH_EACH_HEAP(heaps, tests);
}
