#include "gc/tlab.h"

#include <inttypes.h>

#include "gc/spaces.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"

enum {
    SMALLEST_TLAB = 2 * 1024,
    LARGEST_TLAB = 256 * 1024, /* A refill then costs a thousandth of filling the buffer. */
    FEWEST_TLABS_IN_EDEN = 64,
    SMALL_OBJECT_FRACTION = 8, /* Giving up a buffer for an object this much smaller wastes little enough. */
};

/* No more than a quarter of a region, so that generated code never puts a large object in one. */
static size_t bounded(size_t size) {
    return object_align(MIN(MAX(size, (size_t)SMALLEST_TLAB), heap.region_size / 4));
}

static void grow(struct tlab *tlab) {
    size_t most = MIN(eden_space.limit / FEWEST_TLABS_IN_EDEN, (size_t)LARGEST_TLAB);
    if (flags.resize_tlab)
        tlab->desired_size = bounded(MIN(2 * tlab->desired_size, most));
}

bool tlab_should_refill(struct tlab *tlab, size_t size) {
    if (!flags.use_tlab || flags.collect_every > 0)
        return false;
    if (tlab->desired_size == 0)
        tlab->desired_size = bounded(flags.tlab_size);
    else
        grow(tlab);
    size_t left = tlab->end - tlab->top;
    return size <= tlab->desired_size / SMALL_OBJECT_FRACTION ||
           (size <= tlab->desired_size && left <= tlab->desired_size / flags.tlab_refill_waste_fraction);
}

void tlab_retire(struct tlab *tlab) {
    tlab->retired_bytes += tlab->top - tlab->start;
    tlab->start = tlab->top = tlab->end = NULL;
}

char *tlab_refill_and_allocate(struct tlab *tlab, size_t size) {
    struct block block = space_allocate(&eden_space, size, tlab->desired_size);
    if (!block.top)
        return NULL;
    tlab_retire(tlab);
    tlab->start = tlab->top = block.top;
    tlab->end = block.end;
    return tlab_allocate(tlab, size);
}

/* A busy thread wins the size back in two refills, and one that has gone quiet loses it. */
void tlabs_retire_all(uint64_t pause_number) {
    size_t holders = 0;
    size_t waste = 0;
    for (size_t i = 0; i < threads_count(); i++) {
        struct tlab *tlab = &threads_at(i)->tlab;
        holders += tlab->start != NULL;
        waste += tlab->end - tlab->top;
        tlab_retire(tlab);
        if (flags.resize_tlab)
            tlab->desired_size /= 4;
    }
    log_debug(LOG_GC_TLAB, "GC(%" PRIu64 ") TLAB totals: thrds: %zu  waste: %zuB", pause_number, holders, waste);
}

/* Another thread's buffer may be replaced as we read, so a difference that makes no sense is left out. */
uint64_t heap_allocated_bytes(const struct thread *thread) {
    const volatile struct tlab *tlab = &thread->tlab;
    uint64_t retired = tlab->retired_bytes;
    uintptr_t used = (uintptr_t)tlab->top - (uintptr_t)tlab->start;
    return retired + (used <= heap.region_size / 4 ? used : 0);
}
