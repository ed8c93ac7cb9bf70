#include "gc/pacing.h"

#include "gc/collector.h"
#include "gc/predictor.h"
#include "gc/sizing.h"

#define GROWTH_MARGIN 1.25

static double planned_share = 1;

void pacing_plan_pause(double young_share) {
    planned_share = young_share;
    sizing_limit_eden(predictor_largest_eden(young_share));
}

bool pacing_pace(struct thread *self) {
    cycle_assist(self);
    return regions_occupied(REGION_EDEN) > sizing_smallest_eden() && !sizing_eden_is_fixed() &&
           predictor_eden_is_due(planned_share);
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
