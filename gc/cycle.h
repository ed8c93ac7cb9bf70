/* The concurrent cycle of CMS and G1: marking, a remark pause, and then the collector's own reclaiming, which comes in
 * numbered pieces. Background threads drive it, and threads that allocate help when it falls behind. */
#pragma once
#include "merapi/threads/thread.h"

struct cycle_operations {
    const char *thread_name;
    /* These three are for the log. A cycle with no name shows its phases under the plain gc tag instead. */
    const char *cycle_name;
    const char *remark_name;
    const char *reclaim_name;
    void (*before_remark)(void); /* Optional: with the world stopped, and may run a young pause. */
    /* In the remark pause, once marking has ended. Returns the number of pieces. */
    size_t (*after_marking)(void);
    void (*reclaim)(size_t piece); /* Short, on any thread, and reaching no safepoint. */
    void (*after_reclaiming)(void);
    /* Optional: what else the first background thread does. False if there was nothing. */
    MAY_COLLECT bool (*tend)(struct thread *self);
    /* How full the old generation may get before the cycle must be over. */
    size_t (*old_limit)(void);
};

bool cycle_is_active(void);
uint64_t cycle_count(void); /* That have ended, or been abandoned. */
/* With the world stopped: the first after the pause that began marking, the second before a full collection. */
void cycle_begin(void);
void cycle_abandon(void);

/* Reclaims one piece; false if none is left to take. A pause's workers may call it too. */
bool cycle_reclaim_piece(void);
/* Does a little of the cycle, or its remark pause. False if there was nothing to do just now. */
MAY_COLLECT bool cycle_step(struct thread *self);
/* For a thread that allocates: works on the cycle, for a few milliseconds at most, while that is behind. */
MAY_COLLECT void cycle_assist(struct thread *self);
MAY_COLLECT void cycle_start(struct thread *self, const char *cause); /* Unless one is under way. */
/* Runs a whole new cycle, after the present one if there is one. */
MAY_COLLECT void cycle_run(struct thread *self, const char *cause);

/* How much the old generation is likely to grow during the next cycle; 0 before the first. */
size_t cycle_expected_growth(void);
