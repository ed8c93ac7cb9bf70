/* A heap without a JDK: made-up classes of every kind, and one process for each set of options. */
#pragma once
#include "merapi/gc/heap.h"
#include "merapi/gc/statistics.h"
#include "test/unit/base/fixtures.h"

/* A node has two runs of references with a long between them. A Reference's queue stands for any strong field. */
enum {
    NODE_LEFT = 8,
    NODE_RIGHT = 12,
    NODE_VALUE = 16,
    NODE_THIRD = 24,
    REFERENCE_REFERENT = 8,
    REFERENCE_QUEUE = 12,
    REFERENCE_NEXT = 16,
    REFERENCE_DISCOVERED = 20,
    SOFT_TIMESTAMP = 24,
    MIRROR_FIELD = 8,
};

extern struct class *empty_class;
extern struct class *node_class;
extern struct class *mirror_kind_class;
extern struct class *object_array_class;
extern struct class *byte_array_class;
extern struct class *reference_classes[STRENGTH_PHANTOM + 1];

/* Runs the tests once for each line of options, in a child process whose main thread is attached to a new heap. */
int run_with_each_heap(const char *const *option_lines, size_t line_count, const struct CMUnitTest *tests,
                       size_t test_count);
#define RUN_WITH_EACH_HEAP(lines, tests) run_with_each_heap(lines, ARRAY_LENGTH(lines), tests, ARRAY_LENGTH(tests))

/* Each is NULL if the heap is full. */
MAY_COLLECT struct object *new_instance(struct thread *self, struct class *class);
MAY_COLLECT struct object *new_array(struct thread *self, struct class *class, int32_t length);
MAY_COLLECT struct object *new_mirror(struct thread *self, uint32_t static_count);
MAY_COLLECT struct object *new_node(struct thread *self, int64_t value);

int64_t node_value(const struct object *node);
int64_t pauses_so_far(enum pause_kind kind);
MAY_COLLECT void collect_young(struct thread *self);
