/* Forwarding without atomic instructions. Objects that were made together are mostly copied by one worker, so the first
 * to come to a chunk of the collected memory owns it, and forwards its objects with plain stores. A second one takes
 * that right away for good, once the owner has noticed, and from then on both compare and swap. */
#pragma once
#include "gc/geometry.h"
#include "gc/workers.h"

enum { OWNED_CHUNK_SHIFT = 15, CHUNK_SHARED = UINT16_MAX };

extern _Atomic uint16_t *chunk_owners; /* One more than the worker's index; 0 until somebody comes. */

void ownership_reset(const char *from, const char *to); /* Before the workers start. */
bool ownership_contend(struct worker *worker, _Atomic uint16_t *owner);

/* Whether no other worker can change the object's header before this one next checks in. */
static inline bool ownership_is_exclusive(struct worker *worker, const struct object *object) {
    if (!worker->is_shared)
        return true;
    _Atomic uint16_t *owner = &chunk_owners[(uintptr_t)object >> OWNED_CHUNK_SHIFT];
    /* Acquire: pairs with the store that shares a chunk, after which its owner's headers are seen. */
    uint16_t present = atomic_load_explicit(owner, memory_order_acquire);
    return present == worker->index + 1 || (present != CHUNK_SHARED && ownership_contend(worker, owner));
}
