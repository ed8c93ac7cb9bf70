/* Leaf intrinsics that work through arrays. No safepoint can be reached inside one, so each declines an input that is
 * large, as it does a null or a range that does not fit. The library's own code then polls, or throws. */
#pragma once
#include "jit/intrinsics.h"

#define KERNEL_MOST_BYTES (4 * MB)

enum element_shift { OF_BYTES, OF_CHARS, OF_INTS, OF_LONGS };

/* The address of `count` elements from `start`, or NULL to decline. Strings keep chars in byte arrays, so the size of
 * an element need not be the array's own. */
static inline void *kernel_range(const struct object *array, int32_t start, int32_t count, enum element_shift shift) {
    if (!array || (start | count) < 0 || (size_t)count << shift > KERNEL_MOST_BYTES)
        return NULL;
    size_t size = (size_t)array_length(array) << object_class(array)->element_shift;
    if (((size_t)start + (size_t)count) << shift > size)
        return NULL;
    return (char *)array_elements(array) + ((size_t)start << shift);
}

static inline void *kernel_whole(const struct object *array, enum element_shift shift) {
    return array ? kernel_range(array, 0, array_length(array), shift) : NULL;
}

/* For an intrinsic's `prepare`: false if the method's class has or inherits no such field. */
bool kernel_find_field(const struct method *method, const char *name, const char *descriptor, _Atomic uint32_t *offset);

extern const struct intrinsic string_kernels[];
extern const struct intrinsic checksum_kernels[];
extern const struct intrinsic cipher_kernels[];
extern const struct intrinsic big_integer_kernels[];
