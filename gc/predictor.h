/* The pause target as a budget. Each young pause measures what a byte copied, a card scanned and a remembered slot
 * cost, and how much of Eden survives. Predictions take each figure at its average plus a multiple of its deviation,
 * and start from pessimistic guesses, so the target holds from the first pause on. */
#pragma once
#include "gc/young.h"

#define OLD_BYTE_WEIGHT 1.3 /* Old objects are scattered, so copying one counts for more. */

struct pause_work {
    double copied_bytes;
    double cards;
    double remembered_slots;
};

struct prediction {
    double nanos[PART_COUNT];
    double total_nanos;
};

/* The time to plan for: less than MaxGCPauseMillis, by the margin that past surprises call for. If even an empty pause
 * would take most of that, it is more, so that a target that cannot be met does not make the collector thrash. */
double predictor_budget(void);
struct prediction predictor_predict(struct pause_work work);

double predictor_survival(void);              /* The share of Eden that survives. */
double predictor_eden_survivors(void);        /* In bytes, if Eden were collected now. */
struct pause_work predictor_young_work(void); /* The same for the whole of a young pause. */
/* `share` is the part of the budget, beyond what every pause takes, that the young generation may have. */
double predictor_bytes_for(double share); /* That can be copied in it. */
size_t predictor_largest_eden(double share);
bool predictor_eden_is_due(double share);

/* An estimate: those that the barrier has counted, and those carried over from before the count was last reset. */
size_t predictor_dirty_cards(void);
void predictor_set_dirty_cards(size_t count); /* Resets the count, and carries these. */
void predictor_carry_cards(size_t count);

/* After a young pause. Under -Xlog:gc+ergo it compares prediction and outcome, and explains a missed target. */
void predictor_learn(uint64_t number, const struct prediction *prediction, const struct young_result *result,
                     int64_t pause_nanos);
