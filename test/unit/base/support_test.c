/* Stopping, the C heap, vectors and texts. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "merapi/base/memory.h"
#include "merapi/base/vector.h"
#include "test/unit/base/fixtures.h"

TEST(alignment_gives_the_nearest_multiples) {
    for (int i = 0; i < 1000; i++) {
        uintptr_t value = random_below(GB);
        uintptr_t alignment = (uintptr_t)1 << random_below(20);
        assert_int_equal(align_down(value, alignment), value / alignment * alignment);
        assert_int_equal(align_up(value, alignment), (value + alignment - 1) / alignment * alignment);
    }
}

static void failing_hook(const char *message) {
    fprintf(stderr, "the hook saw %s\n", message);
    fatal("again");
}

static void fail_with_hook(void) {
    fatal_set_hook(failing_hook);
    fatal("number %d", 7);
}

TEST(fatal_calls_the_hook_once_even_if_it_fails) {
    assert_aborts(fail_with_hook, "number 7\nthe hook saw number 7\nMerapi: fatal error: again\n");
}

static void break_guarantee(void) {
    GUARANTEE(1 > 2, "numbers keep their order");
}

TEST(a_guarantee_names_its_condition_and_reason) {
    assert_aborts(break_guarantee, "1 > 2 does not hold: numbers keep their order");
}

TEST(assertions_are_evaluated_only_in_checked_builds) {
    int evaluations = 0;
    ASSERT(++evaluations > 0, "it counts");
    assert_int_equal(evaluations, CHECKED_BUILD ? 1 : 0);
}

TEST(a_reused_block_is_zeroed_on_request) {
    memory_free(memset(memory_allocate(200), 0xff, 200));
    AUTO_FREE char *block = memory_allocate_zeroed(200);
    assert_memory_equal(block, (char[200]){0}, 200);
}

TEST(a_vector_keeps_its_items_as_it_grows) {
    VECTOR(size_t) numbers = {0};
    for (size_t i = 0; i < 10000; i++)
        VECTOR_PUSH(&numbers, numbers.count * 3);
    for (size_t i = 10000; i > 0; i--)
        assert_int_equal(VECTOR_POP(&numbers), (i - 1) * 3);
    VECTOR_FREE(&numbers);
    VECTOR_PUSH(&numbers, 5);
    assert_int_equal(numbers.count, 1);
    VECTOR_FREE(&numbers);
}

TEST(an_unused_text_is_the_empty_string) {
    TEXT(text);
    assert_string_equal(text_string(&text), "");
    AUTO_FREE char *taken = text_take(&text);
    assert_string_equal(taken, "");
}

TEST(a_text_equals_the_same_pieces_in_a_fixed_buffer) {
    for (int round = 0; round < 200; round++) {
        TEXT(text);
        char expected[4096] = "";
        for (int i = 0; i < 20; i++) {
            int width = (int)random_below(130);
            const char *piece = strchr(expected, '\0');
            sprintf(strchr(expected, '\0'), "%*d", width, i);
            if (random_below(2))
                text_printf(&text, "%*d", width, i);
            else
                text_append(&text, piece);
            assert_string_equal(text_string(&text), expected);
            assert_int_equal(text.length, strlen(expected));
        }
    }
}

TEST(a_text_reads_a_whole_file_or_says_why_not) {
    AUTO_FREE char *content = memory_format("%20000d", 1);
    write_file("long", content);
    assert_string_equal(read_file("long"), content);
    TEXT(text);
    assert_false(text_append_file(&text, "."));
    assert_int_equal(errno, EISDIR);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alignment_gives_the_nearest_multiples),
        cmocka_unit_test(fatal_calls_the_hook_once_even_if_it_fails),
        cmocka_unit_test(a_guarantee_names_its_condition_and_reason),
        cmocka_unit_test(assertions_are_evaluated_only_in_checked_builds),
        cmocka_unit_test(a_reused_block_is_zeroed_on_request),
        cmocka_unit_test(a_vector_keeps_its_items_as_it_grows),
        cmocka_unit_test(an_unused_text_is_the_empty_string),
        cmocka_unit_test(a_text_equals_the_same_pieces_in_a_fixed_buffer),
        FOLDER_TEST(a_text_reads_a_whole_file_or_says_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
