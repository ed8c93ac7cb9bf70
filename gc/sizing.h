/* How big the generations are. -Xmx is a ceiling and not a target: the young generation grows only while its pauses
 * take more of the time than the goal allows, the old one gets the headroom that keeps full collections within the
 * same goal, and memory that the next cycle will not need goes back to the OS.
 *
 * The sizes are budgets and not address ranges, so in a full heap the old generation borrows from the young. */
#pragma once
#include "gc/young.h"

struct generation_sizes {
    size_t eden;
    size_t survivor; /* Of each of the two. */
    size_t old;
};

struct pause_facts {
    int64_t start_nanos;
    int64_t end_nanos;
    size_t large_demand; /* Bytes of large objects allocated since the pause before. */
    size_t old_before;   /* As sizing_old_occupied gave it. */
};

size_t sizing_choose_maximum(void); /* From the flags and the machine. */
void sizing_initialize(void);       /* Once the heap is reserved. */

struct generation_sizes sizing_present(void);
struct generation_sizes sizing_largest(void);
uint32_t sizing_tenuring_threshold(void);
size_t sizing_old_occupied(void);
bool sizing_old_is_full(void);
/* The promotion guarantee: the heap has room for as much as recent young pauses copied. Logs why if it has not. */
bool sizing_promotion_is_safe(void);
/* Full collections, one after another, have taken nearly all the time and freed nearly nothing. */
bool sizing_is_thrashing(void);
void sizing_forgive_thrashing(void);

/* The user has fixed Eden's size, so a pause target must not change it. */
bool sizing_eden_is_fixed(void);
size_t sizing_smallest_eden(void);
void sizing_limit_eden(size_t most); /* For the sake of the pause target, from now on. */

/* After concurrent marking, which took that much work. */
void sizing_after_marking(int64_t work_nanos, size_t old_before, size_t live);
void sizing_after_young_pause(struct pause_facts facts, const struct young_result *result);
void sizing_after_full_pause(struct pause_facts facts);
void sizing_give_back_memory(void); /* After the pause, so that the program need not wait for the kernel. */
