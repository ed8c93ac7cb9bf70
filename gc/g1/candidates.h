/* The old regions that mixed pauses will evacuate, emptiest first. All but candidates_exist need the world stopped. */
#pragma once
#include "gc/predictor.h"
#include "gc/regions.h"

/* After marking: frees the old regions that hold nothing alive, and starts to track those worth evacuating. */
void candidates_choose(void);
bool candidates_exist(void);
/* Bytes freed for each byte copied, in the best of them. */
double candidates_yield(void);
/* Takes as many as fit the pause's budget and the heap's room, and at least one. Adds their work to `work`. */
void candidates_take(struct young_plan *plan, struct pause_work *work);
void candidates_release(const struct young_plan *plan); /* After that pause. */
void candidates_drop_all(void);
