#include "gc/ownership.h"

#include "gc/side_table.h"

enum { CHUNK_CONTESTED = 0x8000 }; /* With the owner, who may not have noticed yet. */

_Atomic uint16_t *chunk_owners;

void ownership_reset(const char *from, const char *to) {
    if (!chunk_owners)
        chunk_owners = side_table_reserve(((uintptr_t)heap.end >> OWNED_CHUNK_SHIFT) * sizeof *chunk_owners);
    for (uintptr_t chunk = (uintptr_t)from >> OWNED_CHUNK_SHIFT; chunk < (uintptr_t)to >> OWNED_CHUNK_SHIFT; chunk++)
        atomic_store_explicit(&chunk_owners[chunk], 0, memory_order_relaxed);
}

bool ownership_contend(struct worker *worker, _Atomic uint16_t *owner) {
    uint16_t present = 0;
    if (atomic_compare_exchange_strong(owner, &present, (uint16_t)(worker->index + 1)))
        return true;
    present = atomic_fetch_or(owner, CHUNK_CONTESTED);
    if (present != CHUNK_SHARED)
        worker_await_check_in(worker, (present & ~CHUNK_CONTESTED) - 1U);
    atomic_store(owner, CHUNK_SHARED);
    return false;
}
