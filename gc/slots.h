/* The slots of an object: the places in it that hold references. Every collector walks them through this header. */
#pragma once
#include "gc/geometry.h"
#include "gc/workers.h"

#define ALWAYS_INLINE inline __attribute__((__always_inline__))

/* Takes the slots [from, to). The walkers below are inlined, so a constant action costs no call. */
typedef void slots_action(void *context, reference *from, reference *to);

static inline reference *slot_at(const struct object *object, size_t offset) {
    return (reference *)((char *)object + offset);
}

static inline reference *referent_slot(const struct object *object) {
    return slot_at(object, object_layout.referent_offset);
}

static inline bool class_has_slots(const struct class *class) {
    if (class->kind == CLASS_INSTANCE)
        return class->reference_run_count > 0;
    return class->kind != CLASS_PRIMITIVE_ARRAY;
}

static inline bool object_has_slots(const struct object *object) {
    return class_has_slots(object_class(object));
}

/* All but the referent of a Reference. The last come first, so that a stack gives the first field back first. */
static ALWAYS_INLINE void slots_walk_strong(const struct object *object, const struct class *class,
                                            slots_action *action, void *context) {
    if (class->kind == CLASS_OBJECT_ARRAY) {
        reference *elements = slot_at(object, array_reference_offset(0));
        action(context, elements, elements + array_length(object));
        return;
    }
    if (UNLIKELY(class->kind == CLASS_MIRROR)) {
        reference *statics = slot_at(object, class->instance_size);
        action(context, statics, statics + OBJECT_FIELD(uint32_t, object, object_layout.mirror_static_count_offset));
    }
    for (uint32_t i = class->reference_run_count; i-- > 0;) {
        struct reference_run run = class->reference_runs[i];
        action(context, slot_at(object, run.offset), slot_at(object, run.offset) + run.count);
    }
}

static ALWAYS_INLINE void slots_walk_all(const struct object *object, const struct class *class, slots_action *action,
                                         void *context) {
    if (UNLIKELY(class->kind == CLASS_REFERENCE))
        action(context, referent_slot(object), referent_slot(object) + 1);
    slots_walk_strong(object, class, action, context);
}

/* Pushes the slots that refer to objects with any of the traits. A pause is about to touch those, so it prefetches. */
static ALWAYS_INLINE void slots_push_with_traits(struct worker *worker, reference *from, reference *to,
                                                 uint8_t wanted) {
    uint64_t *top = worker_reserve(worker, to - from);
    const uint8_t *traits = heap.traits;
    uint32_t reference_shift = object_layout.reference_shift;
    uint32_t region_shift = heap.region_shift;
    while (to-- > from) {
        uintptr_t address = (uintptr_t)__atomic_load_n(to, __ATOMIC_RELAXED) << reference_shift;
        uint8_t found = traits[address >> region_shift];
        if (found & wanted) {
            if (wanted & TRAIT_COLLECTED && !(found & TRAIT_CANDIDATE))
                __builtin_prefetch((void *)address, 1);
            *top++ = (uintptr_t)to;
        }
    }
    worker->top = top;
}

/* The slots that a young pause must look at. */
static ALWAYS_INLINE void slots_push_collected(void *worker, reference *from, reference *to) {
    slots_push_with_traits(worker, from, to, TRAIT_COLLECTED | TRAIT_LARGE | TRAIT_CANDIDATE);
}

/* Long arrays are walked as slices, which halve until they are short, so that workers can share one array and its
 * elements never flood a stack. A slice is a task with the low bit set:
 *
 *     63..........32  31...........6  5...........1  0
 *     the array       first piece     log2(pieces)   1 */
enum { SLICE_TAG = 1, SLICE_ORDER_SHIFT = 1, SLICE_ORDER_MASK = 31, SLICE_PIECE_SHIFT = 6, PIECE_LENGTH = 128 };

static inline bool task_is_slice(uint64_t task) {
    return (task & SLICE_TAG) != 0;
}

static inline bool needs_slicing(const struct object *object, const struct class *class) {
    return class->kind == CLASS_OBJECT_ARRAY && array_length(object) > PIECE_LENGTH;
}

static inline uint64_t slice_task(const struct object *array, uint64_t piece, uint64_t order) {
    return (uint64_t)reference_encode(array) << 32 | piece << SLICE_PIECE_SHIFT | order << SLICE_ORDER_SHIFT |
           SLICE_TAG;
}

static inline uint64_t slice_of_whole(const struct object *array) {
    return slice_task(array, 0, 32 - __builtin_clz((array_length(array) - 1) / PIECE_LENGTH));
}

/* Walks the slice's first piece, and pushes the others. */
static ALWAYS_INLINE void slice_walk(struct worker *worker, uint64_t task, slots_action *action, void *context) {
    struct object *array = reference_decode(task >> 32);
    size_t length = array_length(array);
    size_t piece = (uint32_t)task >> SLICE_PIECE_SHIFT;
    for (uint32_t order = (task >> SLICE_ORDER_SHIFT) & SLICE_ORDER_MASK; order-- > 0;) {
        size_t second_half = piece + ((size_t)1 << order);
        if (second_half * PIECE_LENGTH < length)
            worker_push(worker, slice_task(array, second_half, order));
    }
    worker->credit -= PIECE_LENGTH / 16;
    reference *elements = slot_at(array, array_reference_offset(0));
    action(context, elements + piece * PIECE_LENGTH, elements + MIN((piece + 1) * PIECE_LENGTH, length));
}
