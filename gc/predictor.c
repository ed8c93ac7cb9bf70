#include "gc/predictor.h"

#include <inttypes.h>
#include <math.h>

#include "gc/collector.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"

#define SAMPLE_WEIGHT 0.2
#define DEVIATIONS 1.5
#define SURVIVAL_FADING 0.85
#define SURPRISE_FADING 0.995
#define LEAST_SURPRISE 1.8 /* A pause may take this many times its prediction: a worker may lose its processor. */
#define MOST_SURPRISE 2.5
#define LEAST_PLANNED_SURVIVAL 0.25 /* A program may start to keep what it allocates at any moment. */

/* Fewer units than these say more about a pause's overheads than about the cost of a unit. */
#define TELLING_BYTES (1.0 * MB)
#define TELLING_CARDS 4096.0
#define TELLING_SLOTS 16384.0

struct estimate {
    double mean;
    double deviation; /* Upwards: a pause that was cheaper than thought is no reason for more caution. */
    uint32_t samples;
};

static struct {
    struct estimate fixed_nanos;
    struct estimate byte_nanos;
    struct estimate card_nanos;
    struct estimate slot_nanos;
    double eden_survival;
    double survivor_bytes;
    double surprise;
    _Atomic size_t carried_cards; /* Dirty, but not counted in heap_dirtied_cards. */
} model = {.fixed_nanos = {.mean = 0.5e6},
           .byte_nanos = {.mean = 1.5},
           .card_nanos = {.mean = 150},
           .slot_nanos = {.mean = 20},
           .eden_survival = 1,
           .surprise = LEAST_SURPRISE};

static double likely(struct estimate estimate) {
    return estimate.mean + DEVIATIONS * estimate.deviation;
}

static void observe(struct estimate *estimate, double sample) {
    double error = sample - estimate->mean;
    estimate->samples += estimate->samples < UINT8_MAX;
    estimate->mean += fmax(SAMPLE_WEIGHT, 1.0 / (estimate->samples + 1)) * error;
    estimate->deviation += SAMPLE_WEIGHT * (2 * fmax(error, 0) - estimate->deviation);
}

static double target_nanos(void) {
    return (double)flags.max_gc_pause_millis * NANOS_PER_MILLI;
}

double predictor_budget(void) {
    return fmax(target_nanos() / model.surprise, 2 * likely(model.fixed_nanos));
}

struct prediction predictor_predict(struct pause_work work) {
    struct prediction prediction = {{[PART_FIXED] = likely(model.fixed_nanos),
                                     [PART_CARDS] = work.cards * likely(model.card_nanos),
                                     [PART_REMEMBERED] = work.remembered_slots * likely(model.slot_nanos),
                                     [PART_COPYING] = work.copied_bytes * likely(model.byte_nanos)},
                                    0};
    for (int part = 0; part < PART_COUNT; part++)
        prediction.total_nanos += prediction.nanos[part];
    return prediction;
}

size_t predictor_dirty_cards(void) {
    return heap_dirtied_cards + model.carried_cards;
}

void predictor_carry_cards(size_t count) {
    model.carried_cards = count;
}

void predictor_set_dirty_cards(size_t count) {
    heap_dirtied_cards = 0;
    predictor_carry_cards(count);
}

double predictor_survival(void) {
    return model.eden_survival;
}

double predictor_eden_survivors(void) {
    return (double)regions_occupied(REGION_EDEN) * model.eden_survival;
}

struct pause_work predictor_young_work(void) {
    return (struct pause_work){.copied_bytes = predictor_eden_survivors() + model.survivor_bytes,
                               .cards = (double)predictor_dirty_cards()};
}

static double young_nanos_allowed(double share) {
    return (predictor_budget() - likely(model.fixed_nanos)) * share;
}

double predictor_bytes_for(double share) {
    return young_nanos_allowed(share) / likely(model.byte_nanos);
}

size_t predictor_largest_eden(double share) {
    double bytes = predictor_bytes_for(share);
    return (size_t)(fmax(bytes - model.survivor_bytes, bytes / 2) / fmax(model.eden_survival, LEAST_PLANNED_SURVIVAL));
}

bool predictor_eden_is_due(double share) {
    struct prediction prediction = predictor_predict(predictor_young_work());
    return prediction.total_nanos - prediction.nanos[PART_FIXED] >= young_nanos_allowed(share);
}

/* Returns the time that the estimate does not explain, which counts as fixed. */
static double observe_unit(struct estimate *estimate, double nanos, size_t units, double telling_units) {
    if ((double)units < telling_units)
        return fmax(nanos - (double)units * estimate->mean, 0);
    observe(estimate, nanos / (double)units);
    return 0;
}

static void learn_costs(const struct young_result *result, const double *nanos) {
    size_t copied = young_bytes_copied(result) + (size_t)(OLD_BYTE_WEIGHT * (double)result->old_bytes_copied);
    double fixed = nanos[PART_FIXED];
    fixed += observe_unit(&model.card_nanos, nanos[PART_CARDS], result->cards, TELLING_CARDS);
    fixed += observe_unit(&model.slot_nanos, nanos[PART_REMEMBERED], result->remembered_slots, TELLING_SLOTS);
    fixed += observe_unit(&model.byte_nanos, nanos[PART_COPYING], copied, TELLING_BYTES);
    observe(&model.fixed_nanos, fixed);
}

static void learn_survival(const struct young_result *result) {
    if (result->eden_bytes > 0) {
        double survival = fmin((double)(result->survived[0] + result->promoted[0]) / (double)result->eden_bytes, 1);
        model.eden_survival = fmax(survival, SURVIVAL_FADING * model.eden_survival + (1 - SURVIVAL_FADING) * survival);
    }
    model.survivor_bytes = (double)young_bytes_in(result->survived);
    /* The cards that the barrier did not count were left dirty by the pause before, as this one will leave some. */
    size_t counted = heap_dirtied_cards;
    predictor_set_dirty_cards(model.survivor_bytes > 0 ? result->cards - MIN(counted, result->cards) : 0);
}

static void explain_miss(uint64_t number, const struct prediction *prediction, const double *nanos) {
    static const char *const remedies[PART_COUNT] = {
        [PART_FIXED] = ("the roots, references and tables that every pause handles; a smaller Eden would not help, so "
                        "raise -XX:MaxGCPauseMillis or -XX:ParallelGCThreads"),
        [PART_CARDS] =
            "scanning the old objects that were written to; raise -XX:ConcGCThreads or -XX:ParallelGCThreads",
        [PART_REMEMBERED] = "finding the references into old regions; lower -XX:G1MixedGCLiveThresholdPercent",
        [PART_COPYING] = "copying live objects; lower -Xmn if it is set, or raise -XX:ParallelGCThreads"};
    /* The part that went furthest over its prediction, or if all were foreseen, the largest. */
    double weight = prediction->total_nanos > target_nanos() ? 0 : 1;
    int worst = 0;
    for (int part = 1; part < PART_COUNT; part++) {
        if (nanos[part] - weight * prediction->nanos[part] > nanos[worst] - weight * prediction->nanos[worst])
            worst = part;
    }
    log_info(LOG_GC_ERGO, "GC(%" PRIu64 ") Missed the target of %dms: %.1fms went to %s", number,
             flags.max_gc_pause_millis, nanos[worst] / NANOS_PER_MILLI, remedies[worst]);
}

static void log_comparison(uint64_t number, const struct prediction *prediction, const struct young_result *result,
                           const double *nanos, int64_t pause_nanos) {
    const double *planned = prediction->nanos;
    const double milli = NANOS_PER_MILLI;
    log_info(LOG_GC_ERGO,
             "GC(%" PRIu64 ") Predicted %.1fms, took %.1fms: fixed %.1f/%.1f, cards %.1f/%.1f (%zu), remembered sets "
             "%.1f/%.1f (%zu), copying %.1f/%.1f (%zuK young, %zuK old)",
             number, prediction->total_nanos / milli, (double)pause_nanos / milli, planned[PART_FIXED] / milli,
             nanos[PART_FIXED] / milli, planned[PART_CARDS] / milli, nanos[PART_CARDS] / milli, result->cards,
             planned[PART_REMEMBERED] / milli, nanos[PART_REMEMBERED] / milli, result->remembered_slots,
             planned[PART_COPYING] / milli, nanos[PART_COPYING] / milli, young_bytes_copied(result) / KB,
             result->old_bytes_copied / KB);
}

void predictor_learn(uint64_t number, const struct prediction *prediction, const struct young_result *result,
                     int64_t pause_nanos) {
    double nanos[PART_COUNT] = {[PART_FIXED] = (double)pause_nanos};
    for (int part = PART_FIXED + 1; part < PART_COUNT; part++) {
        nanos[part] = (double)result->part_nanos[part];
        nanos[PART_FIXED] -= nanos[part];
    }
    bool has_target = collector->cycle || FLAG_IS_SET(max_gc_pause_millis);
    log_comparison(number, prediction, result, nanos, pause_nanos);
    if (has_target && (double)pause_nanos > target_nanos())
        explain_miss(number, prediction, nanos);
    double surprise = (double)pause_nanos / fmax(prediction->total_nanos, predictor_budget());
    model.surprise = fmin(fmax(fmax(1.1 * surprise, SURPRISE_FADING * model.surprise), LEAST_SURPRISE), MOST_SURPRISE);
    learn_costs(result, nanos);
    learn_survival(result);
}
