/* Allocating instances and arrays from C. */
#include "merapi/classes/objects.h"

#include <string.h>

#include "merapi/base/text.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"

/* Libraries grow their arrays up to HotSpot's limit, so ours is no lower. */
enum { ARRAY_MAX_LENGTH = INT32_MAX - 2 };

MAY_THROW static struct object *allocate(struct thread *self, const struct class *class, size_t size) {
    struct object *object = heap_allocate(self, size);
    if (UNLIKELY(!object)) {
        throw_out_of_memory(self, heap_failure_message());
        return NULL;
    }
    atomic_store_explicit(&object->header, header_for_class(class), memory_order_relaxed);
    return object;
}

struct object *object_new(struct thread *self, struct class *class) {
    return allocate(self, class, class->instance_size);
}

MAY_COLLECT static void throw_not_instantiable(struct thread *self, const struct class *class) {
    if (class->kind == CLASS_PRIMITIVE) {
        throw_plain(self, KNOWN_INSTANTIATION_EXCEPTION);
        return;
    }
    TEXT(name);
    class_append_name(&name, class);
    enum known_class error =
        class->kind == CLASS_MIRROR ? KNOWN_ILLEGAL_ACCESS_EXCEPTION : KNOWN_INSTANTIATION_EXCEPTION;
    throw_new(self, error, "%s", text_string(&name));
}

struct object *object_instantiate(struct thread *self, struct class *class) {
    bool has_instances = class->kind == CLASS_INSTANCE || class->kind == CLASS_REFERENCE;
    if (UNLIKELY(!has_instances || (class->access & (ACC_ABSTRACT | ACC_INTERFACE)))) {
        throw_not_instantiable(self, class);
        return NULL;
    }
    if (UNLIKELY(!class_is_initialized(class)) && !class_initialize(self, class))
        return NULL;
    return object_new(self, class);
}

bool array_check_lengths(struct thread *self, uint32_t dimensions, const int32_t *lengths) {
    for (uint32_t i = 0; i < dimensions; i++) {
        if (UNLIKELY(lengths[i] < 0)) {
            throw_new(self, KNOWN_NEGATIVE_ARRAY_SIZE_EXCEPTION, "%d", lengths[i]);
            return false;
        }
    }
    return true;
}

struct object *array_new(struct thread *self, struct class *array_class, int32_t length) {
    if (!array_check_lengths(self, 1, &length))
        return NULL;
    if (UNLIKELY(length > ARRAY_MAX_LENGTH)) {
        throw_out_of_memory(self, "Requested array size exceeds VM limit");
        return NULL;
    }
    struct object *array = allocate(self, array_class, array_size(array_class, length));
    if (array)
        OBJECT_FIELD(int32_t, array, ARRAY_LENGTH_OFFSET) = length;
    return array;
}

struct object *array_new_of(struct thread *self, struct class *component, int32_t length) {
    struct class *array_class = class_array_of(self, component);
    return array_class ? array_new(self, array_class, length) : NULL;
}

/* The recursion is as deep as the array has dimensions, which is at most 255. */
MAY_THROW static struct object *array_new_nested(struct thread *self, struct class *array_class, uint32_t dimensions,
                                                 const int32_t *lengths) {
    struct object *outer = array_new(self, array_class, lengths[0]);
    if (!outer || dimensions == 1)
        return outer;
    HANDLE_SCOPE(self);
    struct handle array = handle_new(self, outer);
    for (int32_t i = 0; i < lengths[0]; i++) {
        struct object *inner = array_new_nested(self, array_class->component, dimensions - 1, lengths + 1);
        if (!inner)
            return NULL;
        array_store(self, handle_get(array), i, inner);
    }
    return handle_get(array);
}

struct object *array_new_multi(struct thread *self, struct class *array_class, uint32_t dimensions,
                               const int32_t *lengths) {
    if (!array_check_lengths(self, dimensions, lengths)) /* Also those that an empty dimension leaves unused. */
        return NULL;
    return array_new_nested(self, array_class, dimensions, lengths);
}

struct object *byte_array_from(struct thread *self, const void *bytes, size_t length) {
    struct object *array = array_new(self, primitive_array_class(TYPE_BYTE), (int32_t)MIN(length, INT32_MAX));
    if (array && length)
        memcpy(array_elements(array), bytes, length);
    return array;
}
