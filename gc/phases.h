/* The phases of the present pause, timed for the log. */
#pragma once
#include "merapi/base/support.h"

struct phase {
    const char *name;
    int64_t nanos;
};

void phases_begin(void);
void phase_end(const char *name); /* The phase began where the last one ended. */
size_t phases_count(void);
struct phase phases_at(size_t index);
