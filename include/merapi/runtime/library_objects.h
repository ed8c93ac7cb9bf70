/* Building objects of the class library from C, one field or element at a time.
 *
 * The stores take their target as a handle and their value straight from the call that makes it, so that a
 * collection inside that call does no harm:
 *     field_store_result(self, method, FIELD_METHOD_NAME, string_from_symbol(self, name))
 * A NULL value is a failure if an exception is pending, and otherwise leaves the place as it is. */
#pragma once
#include "merapi/classes/objects.h"

/* An instance of an initialised class, whose constructor has not run. */
MAY_THROW static inline struct object *library_object_new(struct thread *self, enum known_class name) {
    struct class *class = known_class_initialize(self, name);
    return class ? object_new(self, class) : NULL;
}

MAY_THROW static inline struct object *library_array_new(struct thread *self, enum known_class name, int32_t length) {
    struct class *component = known_class_load(self, name);
    return component ? array_new_of(self, component, length) : NULL;
}

/* An array of the objects in `count` adjacent handles. */
MAY_THROW static inline struct object *array_of_handles(struct thread *self, struct class *component,
                                                        struct object *const *slots, size_t count) {
    struct object *array = array_new_of(self, component, (int32_t)count);
    for (size_t i = 0; array && i < count; i++)
        array_store(self, array, (int32_t)i, slots[i]);
    return array;
}

static inline bool offset_store_result(struct thread *self, struct handle object, size_t offset, struct object *value) {
    if (!value)
        return !self->pending_exception;
    heap_store_reference(self, handle_get(object), offset, value);
    return true;
}

static inline bool field_store_result(struct thread *self, struct handle object, enum known_field field,
                                      struct object *value) {
    return offset_store_result(self, object, known_offset(field), value);
}

static inline bool element_store_result(struct thread *self, struct handle array, int32_t index, struct object *value) {
    return offset_store_result(self, array, array_reference_offset(index), value);
}

/* Passes on the failure of the call that was to give the class. */
static inline struct object *mirror_or_null(const struct class *class) {
    return class ? class_mirror(class) : NULL;
}
