/* Objects. The header is one word that is never displaced:
 *
 *     63  62........41  40........10  9..7  6..3  2               1..0
 *     0   class / 512   identity hash free  age   self-forwarded  lock state
 *
 * so the upper half with its low nine bits cleared is the class's address. Only the header of a copy that a
 * collector has abandoned is replaced, by the new address with HEADER_FORWARDED.
 * References in the heap are 32 bits, scaled from a zero base; in frames, handles and roots they are pointers. */
#pragma once
#include "merapi/object/class.h"

struct object {
    _Atomic uint64_t header;
};

typedef uint32_t reference;

enum {
    HEADER_LOCK_MASK = 3,
    HEADER_UNLOCKED = 0,
    HEADER_LOCKED = 1,   /* The object is on its owner's lock stack. */
    HEADER_INFLATED = 2, /* It has a monitor in the side table. */
    HEADER_FORWARDED = 3,
    HEADER_SELF_FORWARDED = 4,
    HEADER_AGE_SHIFT = 3,
    HEADER_AGE_MASK = 15,
    HEADER_HASH_SHIFT = 10,
    HEADER_HASH_MASK = 0x7fffffff, /* 0 means that there is no hash yet. */
    OBJECT_HEADER_SIZE = 8,
    ARRAY_LENGTH_OFFSET = 8,
};

/* What lower layers must know of the heap's geometry and of the class library's fields. Set once, during boot. */
struct object_layout {
    uint32_t reference_shift;            /* Objects are aligned to 1 << reference_shift. */
    uint32_t mirror_class_offset;        /* The struct class that a mirror stands for, as an int. */
    uint32_t mirror_size_offset;         /* A mirror's whole size in bytes, as an int. */
    uint32_t mirror_static_count_offset; /* How many static references start at its class's instance_size. */
    uint32_t referent_offset;
    uint32_t discovered_offset;
    uint32_t reference_next_offset;
    uint32_t soft_timestamp_offset;
    uint32_t soft_clock_offset;         /* In the mirror of soft_reference_class. */
    struct class *soft_reference_class; /* NULL until it is loaded. */
    uint32_t resolved_method_offset;    /* MemberName.method. */
    uint32_t method_target_offset;      /* The struct method of a ResolvedMethodName, as an int. */
    uint32_t handle_form_offset;        /* MethodHandle.form. */
    uint32_t form_entry_offset;         /* LambdaForm.vmentry. */
};
extern struct object_layout object_layout;

/* A primitive field or element, as an lvalue. References go through object_load and heap_store_reference. */
#define OBJECT_FIELD(type, object, offset) (*(type *)((char *)(object) + (offset)))

static inline struct object *reference_decode(reference narrow) {
    return (struct object *)((uintptr_t)narrow << object_layout.reference_shift);
}

static inline reference reference_encode(const struct object *object) {
    return (reference)((uintptr_t)object >> object_layout.reference_shift);
}

static inline struct object *object_load(const struct object *object, size_t offset) {
    return reference_decode(OBJECT_FIELD(const volatile reference, object, offset));
}

static inline uint64_t header_for_class(const struct class *class) {
    return (uint64_t)(uintptr_t) class << 32;
}

static inline struct class *header_class(uint64_t header) {
    return (struct class *)(uintptr_t)((header >> 32) & -(uint64_t)CLASS_ALIGNMENT);
}

static inline uint32_t header_hash(uint64_t header) {
    return (header >> HEADER_HASH_SHIFT) & HEADER_HASH_MASK;
}

static inline uint64_t object_header(const struct object *object) {
    return atomic_load_explicit(&object->header, memory_order_relaxed);
}

static inline struct class *object_class(const struct object *object) {
    return header_class(object_header(object));
}

static inline bool object_is_instance(const struct object *object, const struct class *class) {
    return object && class_is_subtype(object_class(object), class);
}

static inline struct class *mirror_class(const struct object *mirror) {
    return (struct class *)(uintptr_t)OBJECT_FIELD(const uint32_t, mirror, object_layout.mirror_class_offset);
}

static inline uint32_t array_base_offset(enum type element) {
    return element == TYPE_LONG || element == TYPE_DOUBLE ? 16 : 12;
}

static inline int32_t array_length(const struct object *array) {
    return OBJECT_FIELD(const int32_t, array, ARRAY_LENGTH_OFFSET);
}

static inline void *array_elements(const struct object *array) {
    return (char *)array + object_class(array)->instance_size;
}

static inline size_t array_reference_offset(int32_t index) {
    return array_base_offset(TYPE_REFERENCE) + (size_t)index * sizeof(reference);
}

static inline struct object *array_load(const struct object *array, int32_t index) {
    return object_load(array, array_reference_offset(index));
}

static inline size_t object_align(size_t size) {
    return align_up(size, (size_t)1 << object_layout.reference_shift);
}

static inline size_t array_size(const struct class *class, int32_t length) {
    return object_align(class->instance_size + ((size_t)length << class->element_shift));
}

/* Takes the class apart from the object, because a collector may already have replaced the header. */
static inline size_t object_size(const struct object *object, const struct class *class) {
    if (class_is_array(class))
        return array_size(class, array_length(object));
    if (UNLIKELY(class->kind == CLASS_MIRROR))
        return OBJECT_FIELD(const uint32_t, object, object_layout.mirror_size_offset);
    return class->instance_size;
}
