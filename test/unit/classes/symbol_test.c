#include "merapi/object/symbol.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/memory.h"
#include "test/unit/base/fixtures.h"
#include "vm/object/rcu_table.h"

enum { THREAD_COUNT = 4, NAME_COUNT = 60000 }; /* Enough names to make the table grow twice. */

TEST(equal_bytes_intern_to_one_symbol) {
    assert_ptr_equal(symbol_intern("main", 4), symbol_intern("mainly", 4));
    assert_ptr_not_equal(symbol_from_text("main"), symbol_from_text("mainly"));
    assert_ptr_equal(SYMBOL(INIT), symbol_from_text("<init>"));
}

TEST(finding_does_not_intern) {
    assert_null(symbol_find("absent", 6));
    assert_null(symbol_find("absent", 6));
    const struct symbol *symbol = symbol_from_text("absent");
    assert_ptr_equal(symbol_find("absent", 6), symbol);
}

TEST(symbols_of_every_length_are_aligned_terminated_metadata) {
    static char letters[UINT16_MAX];
    memset(letters, 'x', sizeof letters);
    for (size_t length = 0; length <= UINT16_MAX; length = length < 40 ? length + 1 : length * 2 + 1) {
        const struct symbol *symbol = symbol_intern(letters, length);
        assert_true(metaspace_contains(symbol));
        assert_int_equal((uintptr_t)symbol % 4, 0);
        assert_int_equal(symbol->length, length);
        assert_int_equal(strlen(symbol->text), length);
    }
}

static void *intern_names(void *result) {
    const struct symbol **symbols = result;
    urcu_memb_register_thread();
    for (int i = 0; i < NAME_COUNT; i++) {
        char name[32];
        symbols[i] = symbol_intern(name, (size_t)snprintf(name, sizeof name, "race/Name%d", i));
    }
    urcu_memb_unregister_thread();
    return NULL;
}

TEST(racing_threads_agree_while_the_table_grows) {
    static const struct symbol *symbols[THREAD_COUNT][NAME_COUNT];
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, intern_names, symbols[i]), 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_join(threads[i], NULL);
        assert_memory_equal(symbols[i], symbols[0], sizeof symbols[0]);
    }
    assert_string_equal(symbols[0][NAME_COUNT - 1]->text, "race/Name59999");
}

TEST(a_symbol_lives_exactly_while_it_has_an_owner) {
    enum { OWNERS = 8, NAMES = 3000, ROUNDS = 60 };
    static uint8_t owners_of[NAMES];
    static const struct symbol *symbols[NAMES];
    struct symbol_owner owners[OWNERS] = {0};
    unsigned seed = 1;
    char name[32];
    size_t used = metaspace_used();
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < NAMES / 2; i++) {
            int owner = rand_r(&seed) % OWNERS;
            int number = rand_r(&seed) % NAMES;
            size_t length = (size_t)snprintf(name, sizeof name, "owned/Name%d", number);
            const struct symbol *symbol = symbol_intern_for(&owners[owner], name, length);
            assert_true(!owners_of[number] || symbol == symbols[number]);
            symbols[number] = symbol;
            owners_of[number] |= 1 << owner;
        }
        int released = round == ROUNDS - 1 ? UINT8_MAX : rand_r(&seed);
        for (int owner = 0; owner < OWNERS; owner++) {
            if (released >> owner & 1)
                symbol_owner_release(&owners[owner]);
        }
        symbols_recycle();
        for (int number = 0; number < NAMES; number++) {
            owners_of[number] &= ~released;
            size_t length = (size_t)snprintf(name, sizeof name, "owned/Name%d", number);
            assert_ptr_equal(symbol_find(name, length), owners_of[number] ? symbols[number] : NULL);
        }
    }
    assert_true(metaspace_used() - used < (size_t)NAMES * 48);
}

static bool is_same(const void *value, const void *wanted) {
    return value == wanted;
}

TEST(a_filter_tells_apart_values_that_share_a_key) {
    struct rcu_table table = {.count = 0};
    assert_null(rcu_table_find(&table, 0, NULL, NULL));
    for (size_t i = 0; i < KNOWN_SYMBOL_COUNT; i++)
        rcu_table_add(&table, 0, known_symbols[i]);
    for (size_t i = 0; i < KNOWN_SYMBOL_COUNT; i++)
        assert_ptr_equal(rcu_table_find(&table, 0, is_same, known_symbols[i]), known_symbols[i]);
    assert_null(rcu_table_find(&table, 0, is_same, &table));
    assert_null(rcu_table_find(&table, 1, NULL, NULL));
    memory_free(table.slots);
}

int main(void) {
    metaspace_reserve();
    urcu_memb_register_thread();
    symbol_table_initialize();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_bytes_intern_to_one_symbol),
        cmocka_unit_test(finding_does_not_intern),
        cmocka_unit_test(symbols_of_every_length_are_aligned_terminated_metadata),
        cmocka_unit_test(racing_threads_agree_while_the_table_grows),
        cmocka_unit_test(a_symbol_lives_exactly_while_it_has_an_owner),
        cmocka_unit_test(a_filter_tells_apart_values_that_share_a_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
