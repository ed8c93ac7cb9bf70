#include "vm/classes/field_layout.h"

#include <stdlib.h>
#include <string.h>

#include "merapi/base/arena.h"
#include "test/unit/base/fixtures.h"
#include "vm/classes/loader.h"

enum { CHAINS = 500, DEPTH = 6, MOST_FIELDS = 8, LARGEST_OBJECT = 8192, MIRROR_START = 96 };
enum use { FREE, PRIMITIVE, REFERENCE };

static struct arena *arena;
static unsigned seed = 1;

static struct class *random_subclass(struct class *super) {
    struct class *class = arena_allocate(arena, sizeof *class);
    class->super = super;
    class->arena = arena;
    class->record = arena_allocate(arena, sizeof *class->record);
    class->field_count = (uint16_t)(rand_r(&seed) % MOST_FIELDS);
    class->fields = arena_allocate(arena, class->field_count * sizeof(struct field));
    for (int i = 0; i < class->field_count; i++) {
        int type = TYPE_BOOLEAN + rand_r(&seed) % 12;
        class->fields[i].type = (enum type)MIN(type, TYPE_REFERENCE);
        class->fields[i].access = rand_r(&seed) % 3 == 0 ? ACC_STATIC : 0;
        class->fields[i].annotations = rand_r(&seed) % 40 == 0 ? ANNOTATION_CONTENDED : 0;
    }
    layout_instance_fields(class, rand_r(&seed) % 40 == 0);
    return class;
}

/* Marks the bytes of the class's own fields, which must be aligned, free and within bounds. */
static void occupy(uint8_t *uses, const struct class *class, uint16_t access, uint32_t start, uint32_t end) {
    for (const struct field *field = class->fields; field < class->fields + class->field_count; field++) {
        if (field->access != access)
            continue;
        uint32_t size = 1U << type_table[field->type].size_shift;
        assert_int_equal(field->offset % size, 0);
        assert_in_range(field->offset, start, end - size);
        for (uint32_t i = field->offset; i < field->offset + size; i++) {
            assert_int_equal(uses[i], FREE);
            uses[i] = field->type == TYPE_REFERENCE ? REFERENCE : PRIMITIVE;
        }
    }
}

static void assert_runs_are_the_references(const uint8_t *uses, const struct reference_run *runs, uint32_t count,
                                           uint32_t size) {
    uint32_t offset = 0;
    for (uint32_t i = 0; i < count; i++) {
        assert_in_range(runs[i].offset, offset + 1, size);
        for (; offset < runs[i].offset + runs[i].count * sizeof(reference); offset++)
            assert_int_equal(uses[offset] == REFERENCE, offset >= runs[i].offset);
    }
    assert_null(memchr(uses + offset, REFERENCE, size - offset));
}

TEST(instance_fields_lie_apart_and_runs_cover_exactly_the_references) {
    for (int chain = 0; chain < CHAINS; chain++) {
        uint8_t uses[LARGEST_OBJECT] = {FREE};
        struct class *class = NULL;
        for (int depth = 0; depth < DEPTH; depth++) {
            class = random_subclass(class);
            occupy(uses, class, 0, OBJECT_HEADER_SIZE, class->instance_size);
            assert_runs_are_the_references(uses, class->reference_runs, class->reference_run_count,
                                           class->instance_size);
        }
    }
}

TEST(static_references_come_first_in_the_mirror) {
    for (int i = 0; i < CHAINS; i++) {
        uint8_t uses[LARGEST_OBJECT] = {FREE};
        struct class *class = random_subclass(NULL);
        struct static_layout statics = layout_static_fields(class, MIRROR_START);
        occupy(uses, class, ACC_STATIC, MIRROR_START, statics.mirror_size);
        struct reference_run run = {MIRROR_START, statics.reference_count};
        assert_runs_are_the_references(uses, &run, 1, statics.mirror_size);
    }
}

int main(void) {
    metaspace_reserve();
    arena = arena_create();
    object_layout.reference_shift = 3;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instance_fields_lie_apart_and_runs_cover_exactly_the_references),
        cmocka_unit_test(static_references_come_first_in_the_mirror),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
