#include "vm/classes/constraints.h"

#include <stdlib.h>

#include "merapi/base/arena.h"
#include "merapi/base/memory.h"
#include "test/unit/base/fixtures.h"
#include "vm/classes/loader.h"

enum { LOADER_COUNT = 8, ROUNDS = 300, STEPS = 16 };

static struct arena *arena;

/* The model: loaders that must agree have one colour, and a colour has at most one class. */
struct world {
    struct class_group group;
    struct loader loaders[LOADER_COUNT];
    int colours[LOADER_COUNT];
    struct class *classes[LOADER_COUNT];
};

static void impose(struct world *world, const struct symbol *descriptor, int first, int second) {
    int kept = world->colours[first];
    int merged = world->colours[second];
    bool agree = !world->classes[kept] || !world->classes[merged] || world->classes[kept] == world->classes[merged];
    assert_int_equal(constraints_impose(descriptor, &world->loaders[first], &world->loaders[second]) == NULL, agree);
    if (!agree)
        return;
    if (!world->classes[kept])
        world->classes[kept] = world->classes[merged];
    for (int i = 0; i < LOADER_COUNT; i++)
        if (world->colours[i] == merged)
            world->colours[i] = kept;
}

static void load(struct world *world, int index, struct class *class) {
    struct loader *loader = &world->loaders[index];
    if (rcu_table_get(&loader->dictionary, class->name))
        return;
    struct class **bound = &world->classes[world->colours[index]];
    if (!*bound)
        *bound = class;
    LOCK_SCOPE(&loading_lock);
    assert_ptr_equal(constraints_settle(loader, class), *bound);
    if (*bound == class)
        rcu_table_put(&loader->dictionary, class->name, class);
}

TEST(constraints_are_transitive_in_any_order_of_linking_and_loading) {
    const struct symbol *descriptor = symbol_from_text("(JLjava/util/List;)[[Lp/Lamp;");
    struct class *rivals = arena_allocate(arena, 2 * sizeof *rivals);
    rivals[0].name = rivals[1].name = symbol_from_text("p/Lamp");
    unsigned seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct world world = {.group.arena = arena};
        for (int i = 0; i < LOADER_COUNT; i++) {
            world.loaders[i].group = &world.group;
            world.colours[i] = i;
        }
        for (int step = 0; step < STEPS; step++) {
            int loader = rand_r(&seed) % LOADER_COUNT;
            if (rand_r(&seed) % 4 == 0)
                load(&world, loader, &rivals[rand_r(&seed) % 2]);
            else
                impose(&world, descriptor, loader, rand_r(&seed) % LOADER_COUNT);
        }
        for (int i = 0; i < LOADER_COUNT; i++) {
            memory_free(world.loaders[i].dictionary.slots);
            memory_free(world.loaders[i].constraints.slots);
        }
    }
}

int main(void) {
    metaspace_reserve();
    urcu_memb_register_thread();
    symbol_table_initialize();
    arena = arena_create();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constraints_are_transitive_in_any_order_of_linking_and_loading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
