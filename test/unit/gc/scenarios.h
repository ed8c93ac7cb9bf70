/* Tests of options. A scenario measures one number in a new heap, and the options decide in which range it must be. */
#pragma once
#include "merapi/base/memory.h"
#include "test/unit/gc/fixtures.h"

enum collector_set {
    SERIAL = 1 << 0,
    PARALLEL = 1 << 1,
    G1 = 1 << 2,
    CMS = 1 << 3,
    EVERY = SERIAL | PARALLEL | G1 | CMS,
};

struct option_scenario {
    unsigned collectors;
    const char *options; /* The heap has 96 MB at most, unless these give -Xmx or MaxRAM. */
    size_t (*measure)(struct thread *self);
    size_t least;
    size_t most;
};

int run_option_scenarios(const struct option_scenario *scenarios, size_t count); /* Returns how many failed. */

/* A new list of small arrays, which take about this many bytes in all. Each holds the next in its first element. */
MAY_COLLECT struct handle new_list(struct thread *self, size_t size);
