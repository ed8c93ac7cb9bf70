#include "merapi/code/frame_map.h"

#include "merapi/base/arena.h"
#include "test/unit/code/fixtures.h"

/* The picture has an A for each reference and a dot for each other slot, with a bar before the operand stack. */
static void assert_map(struct body *body, uint32_t bci, const char *picture) {
    struct frame_map map = frame_map_at(body, bci);
    TEXT(drawn);
    for (uint32_t slot = 0; slot <= body->code.max_locals + map.stack_depth; slot++) {
        if (slot == body->code.max_locals)
            text_append_char(&drawn, '|');
        if (slot < body->code.max_locals + map.stack_depth)
            text_append_char(&drawn, map.references[slot / 64] >> slot % 64 & 1 ? 'A' : '.');
    }
    assert_string_equal(drawn.bytes, picture);
}

TEST(arguments_and_shuffles_place_references) {
    EMIT(BYTECODE_LLOAD_1, BYTECODE_ALOAD_0, BYTECODE_DUP_X2, BYTECODE_POP, BYTECODE_LSTORE_2, BYTECODE_ARETURN);
    struct body *body = body_of(method_of("([IJLa;)La;", 5, 4));
    assert_map(body, 0, "A..A.|");
    assert_map(body, 3, "A..A.|A..A");
    assert_map(body, 5, "A....|A");
    assert_ptr_equal(frame_map_at(body, 3).references, frame_map_at(body, 3).references);
}

TEST(a_local_that_a_loop_overwrites_is_dead_at_its_head) {
    EMIT(BYTECODE_ACONST_NULL, BYTECODE_ASTORE_1);
    uint32_t head = here();
    EMIT(BYTECODE_ICONST_0, BYTECODE_DUP, BYTECODE_ISTORE_1);
    set_target(emit_branch(BYTECODE_IFEQ), head);
    EMIT(BYTECODE_RETURN);
    assert_map(body_of(method_of("(La;)V", 2, 2)), head, "A.|");
}

TEST(a_handler_sees_what_holds_before_every_instruction_of_its_range) {
    EMIT(BYTECODE_ICONST_0, BYTECODE_ISTORE_0, BYTECODE_ACONST_NULL, BYTECODE_ASTORE_0);
    EMIT(BYTECODE_ICONST_0, BYTECODE_ISTORE_1);
    uint32_t end = here();
    EMIT(BYTECODE_RETURN, BYTECODE_ATHROW);
    add_handler(0, end, end + 1);
    struct body *body = body_of(method_of("(La;La;La;)V", 3, 1));
    assert_map(body, end, "A.A|");
    assert_map(body, end + 1, ".AA|A");
}

TEST(unreachable_code_has_no_map) {
    EMIT(BYTECODE_RETURN, BYTECODE_POP, BYTECODE_RETURN);
    assert_null(frame_map_at(body_of(method_of("()V", 0, 0)), 1).references);
}

TEST(the_largest_frames_do_not_cost_a_map_for_each_block) {
    enum { BLOCK_SIZE = 9, BLOCK_COUNT = 7000 };
    for (uint32_t i = 0; i < BLOCK_COUNT; i++) {
        EMIT(BYTECODE_ACONST_NULL);
        emit_local(BYTECODE_ASTORE, UINT16_MAX - 1 - i);
        EMIT(BYTECODE_ICONST_0, BYTECODE_IFEQ, 0, 3);
    }
    EMIT(BYTECODE_RETURN);
    struct body *body = body_of(method_of("()V", UINT16_MAX, 1));
    struct frame_map map = frame_map_at(body, BLOCK_SIZE * BLOCK_COUNT);
    int reference_count = 0;
    for (uint32_t word = 0; word < (UINT16_MAX + 1) / 64; word++)
        reference_count += __builtin_popcountll(map.references[word]);
    assert_int_equal(reference_count, BLOCK_COUNT);
    assert_in_range(arena_used(body->method->holder->arena), 0, (size_t)BLOCK_COUNT * UINT16_MAX / 8 / 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_and_shuffles_place_references),
        cmocka_unit_test(a_local_that_a_loop_overwrites_is_dead_at_its_head),
        cmocka_unit_test(a_handler_sees_what_holds_before_every_instruction_of_its_range),
        cmocka_unit_test(unreachable_code_has_no_map),
        cmocka_unit_test(the_largest_frames_do_not_cost_a_map_for_each_block),
    };
    return cmocka_run_group_tests(tests, start_metadata, NULL);
}
