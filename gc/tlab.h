/* Thread-local allocation buffers. A thread's first is small and each next one is twice the size, so a thread that
 * allocates little holds little of Eden. They are not zeroed ahead: an object is zeroed as it is made, which brings
 * its memory into the cache once and not twice. */
#pragma once
#include "merapi/threads/thread.h"

static inline char *tlab_allocate(struct tlab *tlab, size_t size) {
    char *start = tlab->top;
    if (size > (size_t)(tlab->end - start))
        return NULL;
    tlab->top = start + size;
    return start;
}

/* For an object that does not fit the buffer: false if it should be allocated outside, and the buffer kept. */
bool tlab_should_refill(struct tlab *tlab, size_t size);
char *tlab_refill_and_allocate(struct tlab *tlab, size_t size); /* NULL if Eden is full. */
void tlab_retire(struct tlab *tlab);
void tlabs_retire_all(uint64_t pause_number); /* With the world stopped. */
