#include "merapi/base/arena.h"

#include <pthread.h>
#include <string.h>

#include "merapi/base/flags.h"
#include "merapi/base/vector.h"
#include "test/unit/base/fixtures.h"

struct block {
    uint8_t *bytes;
    size_t size;
    uint8_t mark;
};

static bool is_filled(const uint8_t *bytes, size_t size, uint8_t value) {
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

TEST(metadata_pointers_fit_a_signed_32_bit_immediate) {
    assert_true(metaspace_base() + METASPACE_SIZE <= 2 * GB);
    struct arena *arena = arena_create();
    const char *copy = arena_copy(arena, "main", 5);
    assert_string_equal(copy, "main");
    assert_true(metaspace_contains(copy));
    assert_false(metaspace_contains(&arena));
    assert_false(metaspace_contains(NULL));
    arena_destroy(arena);
}

TEST(a_small_arena_takes_one_kilobyte) {
    struct arena *arena = arena_create();
    arena_allocate(arena, 100);
    arena_allocate_aligned(arena, 400, 512);
    arena_allocate(arena, 300); /* Only the gap before the aligned block has room for this. */
    assert_int_equal(metaspace_committed(), KB);
    arena_destroy(arena);
}

TEST(gaps_between_classes_are_filled) {
    struct arena *arena = arena_create();
    for (int i = 0; i < 5000; i++) {
        arena_allocate_aligned(arena, 260 + random_below(400), 512);
        for (int j = 0; j < 8; j++)
            arena_allocate(arena, 8 + random_below(120));
    }
    assert_int_equal(metaspace_used(), arena_used(arena));
    assert_true(metaspace_used() > metaspace_committed() * 9 / 10);
    arena_destroy(arena);
}

struct tracked_arena {
    struct arena *arena;
    VECTOR(struct block) blocks;
};

static void add_random_block(struct tracked_arena *tracked) {
    if (!tracked->arena)
        tracked->arena = arena_create();
    size_t size = random_below(random_below(50) == 0 ? 200 * KB : 300);
    size_t alignment = random_below(4) == 0 ? (size_t)8 << random_below(8) : 8;
    struct block block = {arena_allocate_aligned(tracked->arena, size, alignment), size, 1 + random_below(255)};
    assert_int_equal((uintptr_t)block.bytes % alignment, 0);
    assert_true(is_filled(block.bytes, size, 0));
    memset(block.bytes, block.mark, size);
    VECTOR_PUSH(&tracked->blocks, block);
}

static void check_and_destroy(struct tracked_arena *tracked) {
    for (size_t i = 0; i < tracked->blocks.count; i++) {
        const struct block *block = &tracked->blocks.items[i];
        assert_true(is_filled(block->bytes, block->size, block->mark));
    }
    if (tracked->arena)
        arena_destroy(tracked->arena);
    tracked->arena = NULL;
    VECTOR_FREE(&tracked->blocks);
}

TEST(blocks_are_zeroed_aligned_and_apart_while_arenas_come_and_go) {
    struct tracked_arena arenas[40] = {0};
    for (int step = 0; step < 40000; step++) {
        struct tracked_arena *tracked = &arenas[random_below(ARRAY_LENGTH(arenas))];
        if (random_below(60) == 0)
            check_and_destroy(tracked);
        else
            add_random_block(tracked);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(arenas); i++)
        check_and_destroy(&arenas[i]);
    assert_int_equal(metaspace_used(), 0);
    assert_int_equal(metaspace_committed(), 0);
}

TEST(returned_chunks_merge_back_into_the_whole_range) {
    struct arena *arena = arena_create();
    assert_int_equal((uintptr_t)arena_allocate(arena, METASPACE_SIZE), metaspace_base());
    arena_destroy(arena);
}

static void exhaust_metaspace(void) {
    struct arena *arena = arena_create();
    arena_allocate(arena, 8);
    arena_allocate(arena, METASPACE_SIZE);
}

TEST(exhaustion_stops_the_vm_with_its_cause) {
    assert_aborts(exhaust_metaspace, "Metaspace is exhausted");
}

TEST(room_follows_the_limit) {
    flags.max_metaspace_size = MB;
    struct arena *arena = arena_create();
    arena_allocate(arena, MB / 2);
    assert_true(metaspace_has_room(MB / 2));
    assert_false(metaspace_has_room(MB / 2 + 1));
    assert_false(metaspace_has_room(SIZE_MAX));
    arena_destroy(arena);
    assert_true(metaspace_has_room(MB));
    flags_reset();
}

#define BLOCKS_PER_THREAD 20000

/* Returns the arena if every block still holds what this thread put there. */
static void *allocate_many(void *arena) {
    AUTO_FREE void ***blocks = memory_allocate(BLOCKS_PER_THREAD * sizeof *blocks);
    for (size_t i = 0; i < BLOCKS_PER_THREAD; i++) {
        blocks[i] = arena_allocate_aligned(arena, 16, i % 16 == 0 ? 512 : 8);
        *blocks[i] = &blocks[i];
    }
    for (size_t i = 0; i < BLOCKS_PER_THREAD; i++) {
        if (*blocks[i] != &blocks[i])
            return NULL;
    }
    return arena;
}

TEST(threads_can_share_an_arena) {
    struct arena *arena = arena_create();
    pthread_t threads[4];
    for (size_t i = 0; i < ARRAY_LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, allocate_many, arena);
    for (size_t i = 0; i < ARRAY_LENGTH(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_int_equal(arena_used(arena), ARRAY_LENGTH(threads) * BLOCKS_PER_THREAD * 16);
    arena_destroy(arena);
}

TEST(scratch_blocks_are_zeroed_aligned_and_apart) {
    SCRATCH(scratch);
    for (int round = 0; round < 3; round++) {
        struct block blocks[500];
        for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++) {
            size_t size = random_below(i % 20 == 0 ? 40 * KB : 200);
            blocks[i] = (struct block){scratch_allocate(&scratch, size), size, 1 + random_below(255)};
            assert_int_equal((uintptr_t)blocks[i].bytes % 16, 0);
            assert_true(is_filled(blocks[i].bytes, size, 0));
            memset(blocks[i].bytes, blocks[i].mark, size);
        }
        for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++)
            assert_true(is_filled(blocks[i].bytes, blocks[i].size, blocks[i].mark));
        scratch_free(&scratch);
    }
}

int main(void) {
    metaspace_reserve();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metadata_pointers_fit_a_signed_32_bit_immediate),
        cmocka_unit_test(a_small_arena_takes_one_kilobyte),
        cmocka_unit_test(gaps_between_classes_are_filled),
        cmocka_unit_test(blocks_are_zeroed_aligned_and_apart_while_arenas_come_and_go),
        cmocka_unit_test(returned_chunks_merge_back_into_the_whole_range),
        cmocka_unit_test(exhaustion_stops_the_vm_with_its_cause),
        cmocka_unit_test(room_follows_the_limit),
        cmocka_unit_test(threads_can_share_an_arena),
        cmocka_unit_test(scratch_blocks_are_zeroed_aligned_and_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
