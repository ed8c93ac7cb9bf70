/* Showing every reachable object to diagnostics. Unlike marking it settles no reference and changes nothing. */
#include "gc/geometry.h"
#include "gc/root_set.h"
#include "gc/side_table.h"
#include "gc/slots.h"
#include "merapi/base/vector.h"

struct traversal {
    struct root_visitor root_visitor;
    uint64_t *seen;
    VECTOR(struct object *) unvisited;
};

static void reach(struct traversal *traversal, struct object *object) {
    if (object && bitmap_claim(traversal->seen, word_number(object), false))
        VECTOR_PUSH(&traversal->unvisited, object);
}

static void reach_root(struct root_visitor *visitor, struct object **slot) {
    reach((struct traversal *)visitor, *slot);
}

static void reach_slots(void *traversal, reference *from, reference *to) {
    for (reference *slot = from; slot < to; slot++)
        reach(traversal, reference_decode(*slot));
}

void heap_visit_reachable(void (*visit)(struct object *object, void *context), void *context) {
    size_t table_size = align_up(bitmap_bytes(word_number(heap.end)), os_page_size());
    struct traversal traversal = {.root_visitor = {reach_root}, .seen = side_table_reserve(table_size)};
    struct claims groups;
    root_set_reset_claims(&groups);
    for (size_t i = 0; i < groups.count; i++)
        root_set_visit_group(i, &traversal.root_visitor);
    while (traversal.unvisited.count > 0) {
        struct object *object = VECTOR_POP(&traversal.unvisited);
        visit(object, context);
        if (object_has_slots(object))
            slots_walk_all(object, object_class(object), reach_slots, &traversal);
    }
    VECTOR_FREE(&traversal.unvisited);
    os_release(traversal.seen, table_size);
}
