/* What arenas take from Metaspace: chunks. */
#pragma once
#include "merapi/base/support.h"

#define METASPACE_SMALLEST_CHUNK KB

/* The size is a power of two, from the smallest chunk up. The chunk is zeroed, and aligned to the smallest chunk. */
void *metaspace_take_chunk(size_t size);
void metaspace_return_chunk(void *chunk, size_t size);
void metaspace_count_used(ptrdiff_t change);
