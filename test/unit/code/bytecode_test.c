#include "test/unit/code/fixtures.h"

/* Padded, because the compiler checks the bounds of every branch of the inlined decoder. */
#define BYTES(...) ((const uint8_t[16]){__VA_ARGS__})
#define CHECKED_LENGTH(...) instruction_checked_length(BYTES(__VA_ARGS__), sizeof((uint8_t[]){__VA_ARGS__}), 0)

TEST(every_form_of_a_local_decodes_to_its_index) {
    assert_int_equal(instruction_decode(BYTES(BYTECODE_DLOAD_3), 0).index, 3);
    assert_int_equal(instruction_decode(BYTES(BYTECODE_ASTORE_1), 0).index, 1);
    assert_int_equal(instruction_decode(BYTES(BYTECODE_LSTORE, 200), 0).index, 200);
    struct instruction wide = instruction_decode(BYTES(BYTECODE_WIDE, BYTECODE_IINC, 1, 2, 0x80, 0), 0);
    assert_int_equal(wide.opcode, BYTECODE_IINC);
    assert_int_equal(wide.index, 258);
    assert_int_equal(wide.value, -32768);
    assert_int_equal(wide.length, 6);
}

TEST(a_switch_has_its_default_and_then_its_cases_as_targets) {
    const uint8_t code[] = {
        0, BYTECODE_TABLESWITCH, 0, 0, 0, 0, 0, 40, 255, 255, 255, 255, 0, 0, 0, 0, 0, 0, 0, 30, 255, 255, 255, 255};
    struct instruction table = instruction_decode(code, 1);
    assert_int_equal(table.length, sizeof(code) - 1);
    assert_int_equal(instruction_target_count(&table), 3);
    assert_int_equal(instruction_target(&table, 0), 41);
    assert_int_equal(instruction_target(&table, 1), 31);
    assert_int_equal(instruction_target(&table, 2), 0);
    assert_int_equal(instruction_case(&table, 0).key, -1);
}

TEST(undefined_and_cut_instructions_have_no_length) {
    assert_int_equal(CHECKED_LENGTH(BYTECODE_SIPUSH, 0, 0), 3);
    assert_int_equal(CHECKED_LENGTH(BYTECODE_SIPUSH, 0), 0);
    assert_int_equal(CHECKED_LENGTH(BYTECODE_COUNT), 0);
    assert_int_equal(CHECKED_LENGTH(BYTECODE_WIDE), 0);
    assert_int_equal(CHECKED_LENGTH(BYTECODE_WIDE, BYTECODE_ILOAD_0, 0, 0), 0);
    assert_int_equal(CHECKED_LENGTH(BYTECODE_LOOKUPSWITCH, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), 12);
    assert_int_equal(CHECKED_LENGTH(BYTECODE_LOOKUPSWITCH, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255), 0);
    assert_int_equal(CHECKED_LENGTH(BYTECODE_TABLESWITCH, 0, 0, 0, 0, 0, 0, 0, 128, 0, 0, 0, 127, 255, 255, 255), 0);
}

TEST(a_parenthesis_in_a_class_name_does_not_end_the_parameters) {
    assert_string_equal(descriptor_result("(La)b;[[JD)[I"), "[I");
    assert_int_equal(descriptor_parameter_slots("(La)b;[[JD)[I"), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_a_local_decodes_to_its_index),
        cmocka_unit_test(a_switch_has_its_default_and_then_its_cases_as_targets),
        cmocka_unit_test(undefined_and_cut_instructions_have_no_length),
        cmocka_unit_test(a_parenthesis_in_a_class_name_does_not_end_the_parameters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
