/* Spaces: Eden, the survivors and the old generation, each a set of regions of which one is being filled. Threads
 * carve blocks from that one by CAS, and take the heap's lock only for the next region. Nothing ever walks a space
 * from object to object, so the unused ends of blocks need no filler. */
#pragma once
#include "gc/regions.h"

struct block {
    char *top; /* NULL if there was no room. */
    char *end;
};

struct space {
    _Atomic(struct region *) current;
    enum region_kind kind;
    size_t taken; /* Since the last reset. It gets another region while this is below the limit. */
    size_t limit;
    size_t spare_to_leave; /* For region_take. */
};

extern struct space eden_space;
extern struct space survivor_space;
extern struct space old_space;

/* At least `minimum` bytes, and `desired` if the present region has that much. Not zeroed. */
struct block space_allocate(struct space *space, size_t minimum, size_t desired);

/* An old generation that is filled by bumping, for a collector's table. */
struct block old_space_allocate(size_t minimum, size_t desired);
void old_space_give_back(struct block unused);

/* These need the world stopped, and the workers at rest. */
void space_reset(struct space *space, struct region *current);
void space_give_back(struct space *space, struct block unused); /* Works if nothing was carved after it. */
void space_align_to_card(struct space *space);

static inline size_t block_size(struct block block) {
    return (size_t)(block.end - block.top);
}
