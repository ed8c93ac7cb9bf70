/* Bulk stores, with the write barrier. Other threads may be reading or writing the same slots. */
#include "merapi/gc/heap.h"

/* Four references at once. None of them straddles a cache line, so none is torn; memmove promises no such thing. */
typedef uint32_t reference_quad __attribute__((__vector_size__(16), __aligned__(4)));
enum { QUAD_LENGTH = 4 };

static void copy_upwards(volatile reference *to, const volatile reference *from, size_t count) {
    size_t i = 0;
    for (; i + QUAD_LENGTH <= count; i += QUAD_LENGTH)
        *(volatile reference_quad *)&to[i] = *(const volatile reference_quad *)&from[i];
    for (; i < count; i++)
        to[i] = from[i];
}

static void copy_downwards(volatile reference *to, const volatile reference *from, size_t count) {
    while (count >= QUAD_LENGTH) {
        count -= QUAD_LENGTH;
        *(volatile reference_quad *)&to[count] = *(const volatile reference_quad *)&from[count];
    }
    while (count-- > 0)
        to[count] = from[count];
}

static void mark_cards(struct thread *self, const void *from, const void *to) {
    for (uintptr_t at = align_down((uintptr_t)from, 1 << CARD_SHIFT); at < (uintptr_t)to; at += 1 << CARD_SHIFT)
        heap_mark_card(self, (const void *)at);
}

void heap_copy_references(struct thread *self, reference *to, const reference *from, size_t count) {
    if (count == 0)
        return;
    for (size_t i = 0; UNLIKELY(heap_is_marking) && i < count; i++)
        heap_log_snapshot(self, ((const volatile reference *)to)[i]);
    if (to > from && to < from + count)
        copy_downwards(to, from, count);
    else
        copy_upwards(to, from, count);
    mark_cards(self, to, to + count);
}

/* The size is a multiple of 8, and is copied in units of 8 or 16, so longs are not torn either. */
void heap_copy_object(struct thread *self, struct object *to, const struct object *from) {
    const struct class *class = object_class(from);
    size_t size = object_size(from, class);
    size_t offset = OBJECT_HEADER_SIZE;
    for (; offset + sizeof(reference_quad) <= size; offset += sizeof(reference_quad))
        OBJECT_FIELD(volatile reference_quad, to, offset) = OBJECT_FIELD(const volatile reference_quad, from, offset);
    if (offset < size)
        OBJECT_FIELD(volatile uint64_t, to, offset) = OBJECT_FIELD(const volatile uint64_t, from, offset);
    if (class->kind != CLASS_PRIMITIVE_ARRAY)
        mark_cards(self, to, (char *)to + size);
}
