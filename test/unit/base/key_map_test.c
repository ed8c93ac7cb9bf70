#include "merapi/base/key_map.h"
#include "test/unit/base/fixtures.h"

TEST(a_key_is_added_once) {
    KEY_MAP(set);
    assert_true(key_map_add(&set, 0));
    assert_true(key_map_add(&set, UINT64_MAX));
    assert_false(key_map_add(&set, 0));
    assert_int_equal(set.count, 2);
}

TEST(values_survive_growth) {
    enum { KEY_COUNT = 5000 };
    static uint32_t expected[KEY_COUNT];
    KEY_MAP(map);
    for (uint32_t round = 1; round <= 4 * KEY_COUNT; round++) {
        uint64_t number = random_below(KEY_COUNT);
        uint32_t *value = key_map_slot(&map, number << 40);
        assert_int_equal(*value, expected[number]);
        *value = expected[number] = round;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_key_is_added_once), cmocka_unit_test(values_survive_growth)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
