/* Which slots of an unoptimised frame hold references, worked out from the bytecode on first need and kept.
 * Safe to call from several collector threads at once; never reaches a safepoint. */
#pragma once
#include "merapi/code/body.h"

/* The state just before the instruction runs. Slots number the locals first, then the operand stack. */
struct frame_map {
    const uint64_t *references; /* A bit for each slot. A slot that differs between paths is dead, and clear. */
    uint32_t stack_depth;
};

/* The bci starts an instruction, or is 0 in a native method. If no path reaches it, `references` is NULL. */
struct frame_map frame_map_at(struct body *body, uint32_t bci);
