/* The phases of the present pause, timed for the log. */
#pragma once
#include "merapi/gc/statistics.h"

struct phase {
    const char *name;
    int64_t nanos;
    int64_t predicted_nanos; /* From its last time, in proportion to the work; 0 the first time. */
};

/* `work` is in any unit that the pauses of one kind share. */
void phases_begin(enum pause_kind kind, double work);
void phase_end(const char *name); /* The phase began where the last one ended. */
size_t phases_count(void);
struct phase phases_at(size_t index);
