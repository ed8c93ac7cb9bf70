#include "test/unit/gc/fixtures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gc/pause.h"
#include "merapi/base/arena.h"
#include "merapi/base/options.h"
#include "merapi/code/code_cache.h"
#include "merapi/threads/safepoint.h"

struct class *empty_class;
struct class *node_class;
struct class *mirror_kind_class;
struct class *object_array_class;
struct class *byte_array_class;
struct class *reference_classes[STRENGTH_PHANTOM + 1];

static struct class *define(const char *name, enum class_kind kind, uint32_t size, const struct reference_run *runs,
                            uint32_t run_count) {
    static struct arena *arena;
    if (!arena)
        arena = arena_create();
    struct class *class = arena_allocate_aligned(arena, sizeof *class, CLASS_ALIGNMENT);
    class->name = symbol_from_text(name);
    class->kind = kind;
    class->instance_size = class_is_array(class) ? size : object_align(size);
    class->element_shift = kind == CLASS_OBJECT_ARRAY ? 2 : 0;
    class->reference_runs = runs;
    class->reference_run_count = run_count;
    return class;
}

static void define_classes(void) {
    static const struct reference_run node_runs[] = {{NODE_LEFT, 2}, {NODE_THIRD, 1}};
    static const struct reference_run mirror_runs[] = {{MIRROR_FIELD, 1}};
    static const struct reference_run reference_runs[] = {{REFERENCE_QUEUE, 3}};
    empty_class = define("Empty", CLASS_INSTANCE, OBJECT_HEADER_SIZE, NULL, 0);
    node_class = define("Node", CLASS_INSTANCE, 32, node_runs, 2);
    mirror_kind_class = define("Mirror", CLASS_MIRROR, 24, mirror_runs, 1);
    object_array_class = define("[LNode;", CLASS_OBJECT_ARRAY, array_base_offset(TYPE_REFERENCE), NULL, 0);
    byte_array_class = define("[B", CLASS_PRIMITIVE_ARRAY, array_base_offset(TYPE_BYTE), NULL, 0);
    for (int strength = STRENGTH_SOFT; strength <= STRENGTH_PHANTOM; strength++) {
        reference_classes[strength] = define("Reference", CLASS_REFERENCE, 32, reference_runs, 1);
        reference_classes[strength]->strength = strength;
    }
    object_layout.mirror_size_offset = 12;
    object_layout.mirror_static_count_offset = 16;
    object_layout.referent_offset = REFERENCE_REFERENT;
    object_layout.reference_next_offset = REFERENCE_NEXT;
    object_layout.discovered_offset = REFERENCE_DISCOVERED;
    object_layout.soft_timestamp_offset = SOFT_TIMESTAMP;
}

static void start_heap(const char *option_line) {
    AUTO_FREE char *line = memory_copy_string(option_line);
    const char *words[16];
    size_t count = 0;
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    GUARANTEE(options_parse(count, words, false), "the test's options are sound");
    metaspace_reserve();
    code_cache_initialize();
    heap_initialize();
    thread_attach();
    symbol_table_initialize();
    define_classes();
}

int run_with_each_heap(const char *const *option_lines, size_t line_count, const struct CMUnitTest *tests,
                       size_t test_count) {
    int failures = 0;
    for (size_t i = 0; i < line_count; i++) {
        printf("With %s\n", option_lines[i]);
        fflush(NULL);
        pid_t child = fork();
        if (child == 0) {
            start_heap(option_lines[i]);
            exit(_cmocka_run_group_tests(option_lines[i], tests, test_count, NULL, NULL));
        }
        int status = -1;
        waitpid(child, &status, 0);
        failures += status != 0;
    }
    return failures;
}

static struct object *allocate(struct thread *self, struct class *class, size_t size) {
    struct object *object = heap_allocate(self, size);
    if (object)
        atomic_store_explicit(&object->header, header_for_class(class), memory_order_relaxed);
    return object;
}

struct object *new_instance(struct thread *self, struct class *class) {
    return allocate(self, class, class->instance_size);
}

struct object *new_array(struct thread *self, struct class *class, int32_t length) {
    struct object *array = allocate(self, class, array_size(class, length));
    if (array)
        OBJECT_FIELD(int32_t, array, ARRAY_LENGTH_OFFSET) = length;
    return array;
}

struct object *new_mirror(struct thread *self, uint32_t static_count) {
    size_t size = object_align(mirror_kind_class->instance_size + static_count * sizeof(reference));
    struct object *mirror = allocate(self, mirror_kind_class, size);
    if (mirror) {
        OBJECT_FIELD(uint32_t, mirror, object_layout.mirror_size_offset) = size;
        OBJECT_FIELD(uint32_t, mirror, object_layout.mirror_static_count_offset) = static_count;
    }
    return mirror;
}

struct object *new_node(struct thread *self, int64_t value) {
    struct object *node = new_instance(self, node_class);
    if (node)
        OBJECT_FIELD(int64_t, node, NODE_VALUE) = value;
    return node;
}

int64_t node_value(const struct object *node) {
    assert_non_null(node);
    assert_ptr_equal(object_class(node), node_class);
    return OBJECT_FIELD(int64_t, node, NODE_VALUE);
}

int64_t pauses_so_far(enum pause_kind kind) {
    return statistics_of_pauses(kind).count;
}

void collect_young(struct thread *self) {
    safepoint_begin(self, "Test");
    pause_young("Young", "Test", &(struct young_plan){0}, predictor_young_work());
    safepoint_end(self);
}
