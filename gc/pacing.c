#include "gc/pacing.h"

#include <math.h>

#include "gc/collector.h"
#include "gc/predictor.h"
#include "gc/sizing.h"

#define GROWTH_MARGIN 1.25
#define PAUSES_IN_ROOM 8
#define LEAST_SURVIVAL 0.01
#define SHARE_WORTH_PREPARING 0.15

static double planned_share = 1;

void pacing_plan_pause(double young_share) {
    planned_share = young_share;
    size_t largest = predictor_largest_eden(young_share);
    /* Cycles start and make progress only between pauses, so no one pause may use up much of the room that is left. */
    double room =
        (double)(heap_room() + regions_occupied(REGION_EDEN) + (collector->holes ? collector->holes->free_bytes() : 0));
    sizing_limit_eden(
        (size_t)fmin((double)largest, room / PAUSES_IN_ROOM / fmax(predictor_survival(), LEAST_SURVIVAL)));
}

/* A page that is touched for the first time can cost many times what copying into it does, so threads take those
 * faults beforehand, once the next pause will be large enough to matter. */
static void prepare_memory(void) {
    struct pause_work work = predictor_young_work();
    work.copied_bytes += predictor_bytes_for(1 - planned_share);
    if (work.copied_bytes > predictor_bytes_for(SHARE_WORTH_PREPARING) && !collector->holes)
        regions_prepare_spare((size_t)work.copied_bytes);
}

bool pacing_pace(struct thread *self) {
    cycle_assist(self);
    prepare_memory();
    return regions_occupied(REGION_EDEN) > sizing_smallest_eden() && !sizing_eden_is_fixed() &&
           predictor_eden_is_due(planned_share);
}

size_t pacing_old_after_pause(void) {
    return sizing_old_occupied() + (sizing_tenuring_threshold() <= 1 ? (size_t)predictor_eden_survivors() : 0);
}

size_t pacing_latest_start(void) {
    size_t limit = collector->cycle->old_limit();
    size_t growth = (size_t)((double)cycle_expected_growth() * GROWTH_MARGIN);
    return limit - MIN(growth, limit);
}

size_t pacing_cycle_threshold(size_t latest, size_t old_after_cycle) {
    size_t earliest = old_after_cycle + (heap.maximum - old_after_cycle) / 16;
    return MIN(MAX(latest, earliest), sizing_present().old);
}
