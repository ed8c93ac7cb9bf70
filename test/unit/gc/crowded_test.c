/* A heap whose reservation is no larger than its maximum, as happens near the end of what references reach. */
#include <string.h>

#include "gc/geometry.h"
#include "test/unit/gc/fixtures.h"

enum { PIECE_COUNT = 24 };

static int shorten_the_reservation(void **state) {
    (void)state;
    heap.end = heap.large_floor = heap.base + heap.maximum;
    return 0;
}

TEST(large_objects_move_together_before_an_allocation_fails) {
    struct thread *self = thread_current();
    int32_t length = (int32_t)(heap.maximum / 32 / sizeof(reference));
    struct handle pieces = handle_new(self, new_array(self, object_array_class, PIECE_COUNT));
    for (int32_t i = 0; i < PIECE_COUNT; i++) {
        struct object *piece = new_array(self, object_array_class, length);
        array_store(self, handle_get(pieces), i, piece);
        struct object *node = new_node(self, i);
        array_store(self, array_load(handle_get(pieces), i), length - 1, node);
    }
    for (int32_t i = 0; i < PIECE_COUNT; i += 2)
        array_store(self, handle_get(pieces), i, NULL);
    struct object *last = array_load(handle_get(pieces), PIECE_COUNT - 1);
    struct object **weak = root_table_add(heap_weak_roots, last);

    struct object *half = new_array(self, byte_array_class, (int32_t)(heap.maximum / 2));
    assert_non_null(half);
    const char *bytes = array_elements(half);
    assert_true(bytes[0] == 0 && memcmp(bytes, bytes + 1, array_length(half) - 1) == 0);
    assert_ptr_not_equal(*weak, last);
    assert_ptr_equal(*weak, array_load(handle_get(pieces), PIECE_COUNT - 1));
    for (int32_t i = 1; i < PIECE_COUNT; i += 2)
        assert_int_equal(node_value(array_load(array_load(handle_get(pieces), i), length - 1)), i);

    /* The addresses go back to the regions once the large objects are dead. */
    *pieces.slot = NULL;
    for (size_t size = 0; size < heap.maximum / 10 * 9; size += node_class->instance_size) {
        struct object *node = new_node(self, 0);
        assert_non_null(node);
        heap_store_reference(self, node, NODE_LEFT, handle_get(pieces));
        *pieces.slot = node;
    }
}

int main(void) {
    static const char *const heaps[] = {"-Xmx32m -Xmn4m -XX:+VerifyAfterGC"};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(large_objects_move_together_before_an_allocation_fails, shorten_the_reservation),
    };
    return RUN_WITH_EACH_HEAP(heaps, tests);
}
