#include "gc/bitmap.h"
#include "merapi/base/arena.h"
#include "merapi/object/roots.h"
#include "test/unit/base/fixtures.h"

enum { BIT_COUNT = 320, ROOT_COUNT = 3000 };

static void compare_range(const uint64_t *words, const bool *model, size_t from, size_t to) {
    size_t count = 0;
    size_t first[2] = {to, to};
    size_t last = to;
    for (size_t bit = from; bit < to; bit++) {
        assert_int_equal(bitmap_test(words, bit), model[bit]);
        count += model[bit];
        first[model[bit]] = MIN(first[model[bit]], bit);
        last = model[bit] ? bit : last;
    }
    assert_int_equal(bitmap_count(words, from, to), count);
    assert_int_equal(bitmap_find(words, from, to, false), first[false]);
    assert_int_equal(bitmap_find(words, from, to, true), first[true]);
    assert_int_equal(bitmap_find_last(words, from, to), last);
}

TEST(a_bitmap_behaves_as_an_array_of_booleans) {
    uint64_t words[BIT_COUNT / BITMAP_WORD_BITS] = {0};
    bool model[BIT_COUNT] = {0};
    for (int step = 0; step < 20000; step++) {
        size_t from = random_below(BIT_COUNT);
        size_t to = from + random_below(BIT_COUNT - from + 1);
        compare_range(words, model, from, to);
        bool value = random_below(2);
        if (value)
            bitmap_set_range(words, from, to, random_below(2));
        else
            bitmap_clear_range(words, from, to);
        for (size_t bit = from; bit < to; bit++)
            model[bit] = value;
        size_t bit = random_below(BIT_COUNT);
        assert_int_equal(bitmap_claim(words, bit, random_below(2)), !model[bit]);
        model[bit] = true;
    }
}

static struct object objects[ROOT_COUNT];
static int visits[ROOT_COUNT];

static void count_visit(struct root_visitor *visitor, struct object **slot) {
    (void)visitor;
    visits[*slot - objects]++;
}

TEST(a_root_table_visits_just_the_roots_that_it_holds_and_reuses_slots) {
    metaspace_reserve();
    struct arena *arena = arena_create();
    struct root_table *table = root_table_create(arena);
    static struct object **slots[ROOT_COUNT];
    assert_true(root_table_contains(table, root_table_add(table, NULL)));
    for (int step = 0; step < 100 * ROOT_COUNT; step++) {
        size_t i = random_below(ROOT_COUNT);
        if (slots[i]) {
            assert_ptr_equal(*slots[i], &objects[i]);
            root_table_remove(table, slots[i]);
            assert_false(root_table_contains(table, slots[i]));
            slots[i] = NULL;
        } else {
            slots[i] = root_table_add(table, &objects[i]);
            assert_true(root_table_contains(table, slots[i]));
        }
    }
    root_table_visit(table, &(struct root_visitor){count_visit});
    for (size_t i = 0; i < ROOT_COUNT; i++)
        assert_int_equal(visits[i], slots[i] != NULL);
    assert_true(arena_used(arena) < 2 * ROOT_COUNT * sizeof(void *));
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bitmap_behaves_as_an_array_of_booleans),
        cmocka_unit_test(a_root_table_visits_just_the_roots_that_it_holds_and_reuses_slots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
