#include "gc/references.h"

#include "test/unit/gc/fixtures.h"

/* Each test runs with young collections and with full ones. */
typedef void collection(struct thread *self);
static collection *const young = collect_young;
static collection *const full = heap_collect_explicitly;

#define BEGIN_TEST()                              \
    struct thread *self = thread_current();       \
    collection *collect = *(collection **)*state; \
    heap_collect_explicitly(self);                \
    heap_take_pending_references();               \
    HANDLE_SCOPE(self)
#define IN_BOTH(name)                                       \
    {#name " (young)", name, NULL, NULL, (void *)&young}, { \
#name " (full)", name, NULL, NULL, (void *)&full    \
    }

static struct handle refer_to(struct thread *self, enum reference_strength strength, struct handle referent) {
    struct object *object = new_instance(self, reference_classes[strength]);
    heap_store_reference(self, object, REFERENCE_REFERENT, handle_get(referent));
    return handle_new(self, object);
}

static struct object *referent_of(struct handle holder) {
    return object_load(handle_get(holder), REFERENCE_REFERENT);
}

static void assert_pending(struct thread *self, size_t count, const struct handle *expected) {
    size_t found = 0;
    for (struct object *object = heap_take_pending_references(), *next; object; object = next, found++) {
        bool is_expected = false;
        for (size_t i = 0; i < count; i++)
            is_expected |= object == handle_get(expected[i]);
        assert_true(is_expected && found < count);
        next = object_load(object, REFERENCE_DISCOVERED);
        heap_store_reference(self, object, REFERENCE_DISCOVERED, NULL);
    }
    assert_int_equal(found, count);
}

static void weak_references_and_roots_follow_an_object_until_it_dies(void **state) {
    BEGIN_TEST();
    for (int32_t length = 8; length < 2000000; length *= 400) { /* The last is a large object. */
        struct handle target = handle_new(self, new_array(self, byte_array_class, length));
        struct handle holders[] = {refer_to(self, STRENGTH_WEAK, target), refer_to(self, STRENGTH_PHANTOM, target)};
        struct object **root = root_table_add(heap_weak_roots, handle_get(target));
        collect(self);
        assert_ptr_equal(referent_of(holders[0]), handle_get(target));
        assert_ptr_equal(referent_of(holders[1]), handle_get(target));
        assert_ptr_equal(*root, handle_get(target));
        assert_false(heap_has_pending_references());
        *target.slot = NULL;
        collect(self);
        assert_null(referent_of(holders[0]));
        assert_null(referent_of(holders[1]));
        assert_null(*root);
        collect(self); /* The pending list is a root. */
        assert_pending(self, 2, holders);
    }
}

static void an_unreachable_reference_is_never_made_pending(void **state) {
    BEGIN_TEST();
    struct handle target = handle_new(self, new_node(self, 1));
    *refer_to(self, STRENGTH_WEAK, target).slot = NULL;
    *target.slot = NULL;
    collect(self);
    assert_false(heap_has_pending_references());
}

static void finalization_comes_after_weak_and_before_phantom(void **state) {
    BEGIN_TEST();
    struct handle part = handle_new(self, new_node(self, 2));
    struct handle target = handle_new(self, new_node(self, 1));
    heap_store_reference(self, handle_get(target), NODE_LEFT, handle_get(part));
    struct handle early[] = {refer_to(self, STRENGTH_FINAL, target), refer_to(self, STRENGTH_FINAL, part),
                             refer_to(self, STRENGTH_WEAK, part)};
    struct handle phantom = refer_to(self, STRENGTH_PHANTOM, part);
    *target.slot = *part.slot = NULL;
    for (size_t round = 0; round < 2; round++) {
        collect(self);
        assert_pending(self, round == 0 ? 3 : 0, early);
        assert_ptr_equal(object_load(handle_get(early[0]), REFERENCE_NEXT), handle_get(early[0]));
        assert_int_equal(node_value(object_load(referent_of(early[0]), NODE_LEFT)), 2);
        assert_null(referent_of(early[2]));
        assert_ptr_equal(referent_of(phantom), referent_of(early[1]));
    }
    *early[0].slot = *early[1].slot = NULL;
    collect(self);
    assert_pending(self, 1, &phantom);
}

static void a_soft_reference_is_cleared_once_it_has_gone_unused_for_long(void **state) {
    BEGIN_TEST();
    struct handle target = handle_new(self, new_node(self, 3));
    struct handle holders[] = {refer_to(self, STRENGTH_SOFT, target), refer_to(self, STRENGTH_WEAK, target)};
    *target.slot = NULL;
    collect(self);
    assert_int_equal(node_value(referent_of(holders[0])), 3);
    assert_ptr_equal(referent_of(holders[1]), referent_of(holders[0]));
    OBJECT_FIELD(int64_t, handle_get(holders[0]), SOFT_TIMESTAMP) = -1000000000;
    collect(self);
    assert_pending(self, 2, holders);
}

TEST(all_soft_references_are_cleared_before_an_allocation_fails) {
    struct thread *self = thread_current();
    HANDLE_SCOPE(self);
    struct handle target = handle_new(self, new_array(self, byte_array_class, (int32_t)heap_maximum() / 3 * 2));
    struct handle soft = refer_to(self, STRENGTH_SOFT, target);
    *target.slot = NULL;
    assert_non_null(new_array(self, byte_array_class, (int32_t)heap_maximum() / 3 * 2));
    assert_pending(self, 1, &soft);
}

int main(void) {
    static const char *const heaps[] = {"-Xmx32m -XX:MaxTenuringThreshold=15 -XX:+VerifyAfterGC"};
    const struct CMUnitTest tests[] = {
        IN_BOTH(weak_references_and_roots_follow_an_object_until_it_dies),
        IN_BOTH(an_unreachable_reference_is_never_made_pending),
        IN_BOTH(finalization_comes_after_weak_and_before_phantom),
        IN_BOTH(a_soft_reference_is_cleared_once_it_has_gone_unused_for_long),
        cmocka_unit_test(all_soft_references_are_cleared_before_an_allocation_fails),
    };
    return RUN_WITH_EACH_HEAP(heaps, tests);
}
