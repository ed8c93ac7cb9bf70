/* A pause, with all that surrounds it: verifying, resizing, counting and logging. The caller has stopped the world. */
#pragma once
#include "gc/predictor.h"
#include "gc/sizing.h"
#include "merapi/gc/statistics.h"

#define ALLOCATION_FAILURE "Allocation Failure"

struct pause {
    enum pause_kind kind;
    const char *title; /* These two are for the log. The cause may be NULL. */
    const char *cause;
    uint64_t number;
    struct pause_record record;
    bool has_failed; /* Some survivor found no room. */
    struct pause_facts facts;
};

uint64_t pause_take_number(void); /* For a pause or a concurrent cycle. */
int64_t pause_last_end(void);     /* In nanoseconds of uptime. */

/* The caller fills in the first four fields. */
void pause_begin(struct pause *pause);
void pause_end(struct pause *pause);

/* `work` is what the caller expects of it. False if some survivor found no room. */
bool pause_young(const char *title, const char *cause, const struct young_plan *plan, struct pause_work work);
void pause_full(const char *cause, bool is_last_resort);

/* Ends the safepoint, and does what the pauses in it have left for afterwards. */
void pause_resume_world(struct thread *self);
