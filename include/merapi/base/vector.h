/* Growable arrays on the C heap. A zeroed vector is empty and ready; a push may move the items.
 *
 *     VECTOR(int) numbers = {0};
 *     VECTOR_PUSH(&numbers, 7);
 *     VECTOR_FREE(&numbers);
 *
 * The macros evaluate their vector argument more than once. */
#pragma once
#include "merapi/base/memory.h"

#define VECTOR(type)             \
    struct {                     \
        __typeof__(type) *items; \
        size_t count;            \
        size_t capacity;         \
    }

/* Returns the items in a larger block, and updates the capacity. */
void *vector_grow(void *items, size_t *capacity, size_t item_size);

/* The item is evaluated after the vector has grown and before the count changes. It is variadic so that a compound
 * literal needs no parentheses. */
#define VECTOR_PUSH(vector, ...)                                                                                       \
    do {                                                                                                               \
        if (UNLIKELY((vector)->count == (vector)->capacity))                                                           \
            (vector)->items = vector_grow((vector)->items, &(vector)->capacity, sizeof(__typeof__(*(vector)->items))); \
        (vector)->items[(vector)->count] = (__VA_ARGS__);                                                              \
        (vector)->count++;                                                                                             \
    } while (0)

#define VECTOR_POP(vector) (ASSERT((vector)->count > 0, "a pop needs an item"), (vector)->items[--(vector)->count])

/* Leaves the vector empty and ready for use again. */
#define VECTOR_FREE(vector)           \
    do {                              \
        memory_free((vector)->items); \
        (vector)->items = NULL;       \
        (vector)->count = 0;          \
        (vector)->capacity = 0;       \
    } while (0)
