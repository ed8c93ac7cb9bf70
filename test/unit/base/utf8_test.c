#include "merapi/base/utf8.h"

#include <string.h>

#include "test/unit/base/fixtures.h"

#define LITERAL(bytes) bytes, sizeof(bytes) - 1

TEST(nul_takes_two_bytes_and_a_surrogate_three) {
    const uint16_t units[] = {'a', 0, 0xe9, 0x20ac, 0xd83d, 0xde00};
    const char expected[] = "a\xc0\x80\xc3\xa9\xe2\x82\xac\xed\xa0\xbd\xed\xb8\x80";
    char bytes[32];
    assert_int_equal(utf8_from_utf16(units, ARRAY_LENGTH(units), bytes), strlen(expected));
    assert_memory_equal(bytes, expected, strlen(expected));
}

TEST(malformed_sequences_are_invalid) {
    const char *const malformed[] = {"\x80", "\xc3", "\xc3x", "\xe2\x82", "\xe2x\xac", "\xf0\x9f\x98\x80", "\xff"};
    for (size_t i = 0; i < ARRAY_LENGTH(malformed); i++) {
        assert_false(utf8_is_valid(malformed[i], strlen(malformed[i])));
        assert_false(utf8_is_valid_allowing_overlong(malformed[i], strlen(malformed[i])));
    }
}

TEST(overlong_forms_pass_only_when_allowed) {
    assert_false(utf8_is_valid(LITERAL("\xc1\x81")));
    assert_false(utf8_is_valid(LITERAL("\xe0\x80\x80")));
    assert_true(utf8_is_valid_allowing_overlong(LITERAL("\xc1\x81\xe0\x80\x80")));
}

TEST(a_bad_byte_is_found_at_every_position) {
    for (size_t position = 0; position < 40; position++) {
        char bytes[40];
        memset(bytes, 1, sizeof bytes);
        for (int bad = 0; bad <= 0x80; bad += 0x80) {
            bytes[position] = (char)bad;
            assert_true(utf8_is_valid(bytes, position) && utf8_is_ascii(bytes, position));
            assert_false(utf8_is_valid(bytes, sizeof bytes) || utf8_is_ascii(bytes, sizeof bytes));
        }
    }
}

TEST(utf16_survives_a_round_trip) {
    for (int round = 0; round < 5000; round++) {
        uint16_t units[30];
        size_t count = random_below(ARRAY_LENGTH(units));
        bool latin1 = true;
        for (size_t i = 0; i < count; i++) {
            units[i] = random_below(random_below(8) ? 128 : 2 << random_below(16));
            latin1 &= units[i] < 256;
        }
        char bytes[3 * ARRAY_LENGTH(units)];
        size_t length = utf8_from_utf16(units, count, bytes);
        assert_int_equal(utf8_length_of_utf16(units, count), length);
        assert_true(utf8_is_valid(bytes, length));
        assert_int_equal(utf8_is_latin1(bytes, length), latin1);
        assert_int_equal(utf8_utf16_length(bytes, length), count);
        uint16_t decoded[ARRAY_LENGTH(units)];
        assert_int_equal(utf8_to_utf16(bytes, length, decoded), count);
        assert_memory_equal(decoded, units, count * sizeof *units);
    }
}

TEST(latin1_survives_a_round_trip) {
    for (int round = 0; round < 5000; round++) {
        uint8_t units[30] = {0};
        size_t count = random_below(sizeof units);
        for (size_t i = 0; i < count; i++)
            units[i] = random_below(random_below(8) ? 128 : 256);
        char bytes[2 * sizeof units];
        size_t length = utf8_from_latin1(units, count, bytes);
        assert_int_equal(utf8_length_of_latin1(units, count), length);
        uint8_t decoded[sizeof units];
        assert_int_equal(utf8_to_latin1(bytes, length, decoded), count);
        assert_memory_equal(decoded, units, count);
    }
}

TEST(any_bytes_decode_to_the_length_that_was_announced) {
    for (int round = 0; round < 5000; round++) {
        char bytes[20];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)random_below(256);
        uint16_t units[sizeof bytes];
        assert_int_equal(utf8_to_utf16(bytes, sizeof bytes, units), utf8_utf16_length(bytes, sizeof bytes));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nul_takes_two_bytes_and_a_surrogate_three),
        cmocka_unit_test(malformed_sequences_are_invalid),
        cmocka_unit_test(overlong_forms_pass_only_when_allowed),
        cmocka_unit_test(a_bad_byte_is_found_at_every_position),
        cmocka_unit_test(utf16_survives_a_round_trip),
        cmocka_unit_test(latin1_survives_a_round_trip),
        cmocka_unit_test(any_bytes_decode_to_the_length_that_was_announced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
