/* The marker's inner loop, shared by full collections and concurrent cycles. `is_concurrent` is a constant wherever
 * these functions are inlined.
 *
 * A task is a marked object that has not been scanned, or a slice of an array. Objects pass through a short queue
 * between the stack and the scan, which gives a prefetch the time to arrive. */
#pragma once
#include "gc/large_space.h"
#include "gc/mark_buffer.h"
#include "gc/marking.h"
#include "gc/references.h"
#include "gc/regions.h"
#include "gc/unloading.h"

enum { MARKER_QUEUE_LENGTH = 16 };

struct marker {
    struct root_visitor root_visitor; /* First, so that it leads to the marker. */
    struct worker *worker;
    struct marks marks;
    struct mark_buffer *buffer; /* In a full collection, while its worker is not alone. */
    bool is_concurrent;
    /* Concurrent only: the bytes scanned in all, and those of one region that it has not been told of yet. */
    size_t scanned_bytes;
    struct region *region;
    size_t region_bytes;
};

/* A concurrent cycle marks what was old when it began. All that is young came later, and counts as marked. */
static ALWAYS_INLINE bool marker_has_marked(const struct marker *marker, struct object *object) {
    uint8_t traits = traits_of(object);
    if (traits & TRAIT_LARGE && !marker->is_concurrent)
        return large_space_find(object)->is_marked;
    return (marker->is_concurrent && traits & TRAIT_YOUNG) || bitmap_test(marker->marks.starts, word_number(object));
}

static ALWAYS_INLINE bool marker_claim(const struct marker *marker, struct object *object) {
    if (!marker->is_concurrent) {
        if (UNLIKELY((char *)object >= heap.frontier))
            return large_object_claim(large_space_find(object));
        return marker->worker->is_shared ? mark_buffer_claim(marker->buffer, marker->marks, word_number(object))
                                         : bitmap_claim(marker->marks.starts, word_number(object), false);
    }
    return !(traits_of(object) & TRAIT_YOUNG) && bitmap_claim(marker->marks.starts, word_number(object), true);
}

static ALWAYS_INLINE void marker_mark(const struct marker *marker, struct object *object) {
    if (marker_claim(marker, object))
        worker_push(marker->worker, (uintptr_t)object);
}

static ALWAYS_INLINE void marker_mark_slots(void *marker, reference *from, reference *to) {
    while (to-- > from) {
        reference target = __atomic_load_n(to, __ATOMIC_RELAXED);
        if (target)
            marker_mark(marker, reference_decode(target));
    }
}

static ALWAYS_INLINE void marker_mark_referent(const struct marker *marker, struct object *object,
                                               const struct class *class) {
    struct object *referent = object_load(object, object_layout.referent_offset);
    if (!referent || marker_has_marked(marker, referent))
        return;
    if (marker->is_concurrent ? !references_discover_concurrently(object, class)
                              : !references_discover(marker->worker, object, class))
        marker_mark(marker, referent);
}

static inline void marker_report_region(struct marker *marker) {
    if (marker->region)
        atomic_fetch_add_explicit(&marker->region->marked_bytes, marker->region_bytes, memory_order_relaxed);
    marker->region = NULL;
    marker->region_bytes = 0;
}

static ALWAYS_INLINE void marker_account(struct marker *marker, const struct object *object, size_t size) {
    if (marker->is_concurrent)
        marker->scanned_bytes += size;
    if (UNLIKELY((const char *)object >= heap.frontier))
        return;
    if (!marker->is_concurrent) {
        size_t word = word_number(object);
        if (marker->worker->is_shared)
            mark_buffer_set_words(marker->buffer, marker->marks, word, word + (size >> WORD_SHIFT));
        else
            bitmap_set_range(marker->marks.words, word, word + (size >> WORD_SHIFT), false);
        return;
    }
    if (marker->region != region_of(object)) {
        marker_report_region(marker);
        marker->region = region_of(object);
    }
    marker->region_bytes += size;
}

/* Marks the roots of the classes that the object keeps alive. It takes a copy, so that the loop's marker stays in
 * registers. */
void marker_follow_ties(struct marker marker, const struct object *object);
void marker_visit_root(struct root_visitor *marker, struct object **slot);

/* A Reference must be discovered only once, despite [mark_buffer.twice]. Its first live word decides by whom. */
static ALWAYS_INLINE bool marker_is_first_to_scan(const struct marker *marker, const struct object *reference) {
    return marker->is_concurrent || (const char *)reference >= heap.frontier ||
           bitmap_claim(marker->marks.words, word_number(reference), marker->worker->is_shared);
}

static ALWAYS_INLINE void marker_scan(struct marker *marker, struct object *object) {
    const struct class *class = object_class(object);
    if (UNLIKELY(class->kind == CLASS_REFERENCE) && !marker_is_first_to_scan(marker, object))
        return;
    marker_account(marker, object, object_size(object, class));
    if (UNLIKELY(class->ties) && (class->ties != TIE_CLASS || class->root_group->is_unreached))
        marker_follow_ties(*marker, object);
    if (class->kind == CLASS_PRIMITIVE_ARRAY)
        return;
    if (UNLIKELY(needs_slicing(object, class))) {
        worker_push(marker->worker, slice_of_whole(object));
        return;
    }
    if (UNLIKELY(class->kind == CLASS_REFERENCE))
        marker_mark_referent(marker, object, class);
    slots_walk_strong(object, class, marker_mark_slots, marker);
}

/* A concurrent marker works alone, until its worker's credit runs out. */
static ALWAYS_INLINE bool marker_pop(const struct marker *marker, uint64_t *task) {
    struct worker *worker = marker->worker;
    if (!marker->is_concurrent)
        return worker_pop(worker, task);
    if (worker->top == worker->bottom || --worker->credit < 0)
        return false;
    *task = *--worker->top;
    return true;
}

static ALWAYS_INLINE void marker_drain(struct marker *marker) {
    struct object *queue[MARKER_QUEUE_LENGTH];
    size_t entered = 0;
    size_t left = 0;
    for (;;) {
        uint64_t task;
        while (entered - left < MARKER_QUEUE_LENGTH && marker_pop(marker, &task)) {
            if (UNLIKELY(task_is_slice(task))) {
                slice_walk(marker->worker, task, marker_mark_slots, marker);
            } else {
                __builtin_prefetch((void *)task);
                queue[entered++ % MARKER_QUEUE_LENGTH] = (struct object *)task;
            }
        }
        if (left == entered)
            return;
        marker_scan(marker, queue[left++ % MARKER_QUEUE_LENGTH]);
    }
}
