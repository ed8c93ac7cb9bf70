/* Marking: finds all that is reachable, in parallel, settles the references and unloads the dead classes. It changes
 * no header. */
#pragma once
#include "gc/geometry.h"

/* Bitmaps over the regions, clear at first. Large objects have a flag instead. */
struct marks {
    uint64_t *starts; /* The first word of each live object. */
    uint64_t *words;  /* All of its words. */
};

void marking_run(struct marks marks, bool clears_all_soft); /* With the world stopped. */
