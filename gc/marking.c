/* A task is a marked object that has not been scanned, or a slice of an array. Objects pass through a short queue
 * between the stack and the scan, which gives a prefetch the time to arrive. */
#include "gc/marking.h"

#include "gc/large_space.h"
#include "gc/references.h"
#include "gc/root_set.h"

enum { QUEUE_LENGTH = 8 };

struct marker {
    struct root_visitor root_visitor; /* First, so that it leads to the marker. */
    struct worker *worker;
};

static struct marks marks;
static struct claims root_claims;

static bool is_marked(struct object *object) {
    if (traits_of(object) & TRAIT_LARGE)
        return large_space_find(object)->is_marked;
    return bitmap_test(marks.starts, word_number(object));
}

static ALWAYS_INLINE void mark(struct worker *worker, struct object *object) {
    bool is_first = UNLIKELY((char *)object >= heap.frontier)
                        ? large_object_claim(large_space_find(object))
                        : bitmap_claim(marks.starts, word_number(object), worker->is_shared);
    if (is_first)
        worker_push(worker, (uintptr_t)object);
}

static ALWAYS_INLINE void mark_slots(void *context, reference *from, reference *to) {
    while (to-- > from) {
        if (*to)
            mark(context, reference_decode(*to));
    }
}

static void mark_referent(struct worker *worker, struct object *object, const struct class *class) {
    struct object *referent = reference_decode(*referent_slot(object));
    if (referent && !is_marked(referent) && !references_discover(worker, object, class))
        mark(worker, referent);
}

static ALWAYS_INLINE void scan(struct worker *worker, struct object *object) {
    const struct class *class = object_class(object);
    if (LIKELY((char *)object < heap.frontier)) {
        size_t word = word_number(object);
        bitmap_set_range(marks.words, word, word + (object_size(object, class) >> WORD_SHIFT), worker->is_shared);
    }
    if (class->kind == CLASS_PRIMITIVE_ARRAY)
        return;
    if (UNLIKELY(needs_slicing(object, class))) {
        worker_push(worker, slice_of_whole(object));
        return;
    }
    if (UNLIKELY(class->kind == CLASS_REFERENCE))
        mark_referent(worker, object, class);
    slots_walk_strong(object, class, mark_slots, worker);
}

static void drain(struct worker *worker) {
    struct object *queue[QUEUE_LENGTH];
    size_t entered = 0;
    size_t left = 0;
    for (;;) {
        uint64_t task;
        while (entered - left < QUEUE_LENGTH && worker_pop(worker, &task)) {
            if (UNLIKELY(task_is_slice(task))) {
                slice_walk(worker, task, mark_slots, worker);
            } else {
                __builtin_prefetch((void *)task);
                queue[entered++ % QUEUE_LENGTH] = (struct object *)task;
            }
        }
        if (left == entered)
            return;
        scan(worker, queue[left++ % QUEUE_LENGTH]);
    }
}

static void visit_root(struct root_visitor *visitor, struct object **slot) {
    mark(((struct marker *)visitor)->worker, *slot);
}

static void work(struct worker *worker) {
    struct marker marker = {{visit_root}, worker};
    size_t index;
    while (worker_claim(worker, &root_claims, &index)) {
        root_set_visit_group(index, &marker.root_visitor);
        drain(worker);
    }
    do {
        drain(worker);
    } while (worker_steal(worker));
}

static void keep_referent(reference *slot) {
    mark(workers_leader(), reference_decode(*slot));
}

static void finish_tracing(void) {
    workers_run(work);
}

void marking_run(struct marks bitmaps, bool clears_all_soft) {
    static const struct reference_tracer tracer = {is_marked, keep_referent, finish_tracing};
    marks = bitmaps;
    references_begin_discovery(clears_all_soft);
    root_set_reset_claims(&root_claims);
    workers_run(work);
    references_settle(&tracer);
}
