#include "gc/g1/candidates.h"

#include <stdlib.h>

#include "gc/g1/remembered_sets.h"
#include "gc/sizing.h"
#include "gc/spaces.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"

static VECTOR(struct region *) candidates;
static _Atomic size_t first_left;
static size_t fewest_per_pause;

static size_t live_bytes(const struct region *region) {
    return region->marked_bytes + (size_t)(region->top - region->top_at_marking);
}

static int by_rising_live_bytes(const void *first, const void *second) {
    size_t left = live_bytes(*(struct region *const *)first);
    size_t right = live_bytes(*(struct region *const *)second);
    return (left > right) - (left < right);
}

/* The fullest regions cost the most and give the least, so they are the waste that G1HeapWastePercent allows. */
static void leave_waste(void) {
    size_t allowed = sizing_old_occupied() / 100 * (size_t)flags.g1_heap_waste_percent;
    for (size_t waste = 0; candidates.count > 0; candidates.count--) {
        waste += heap.region_size - live_bytes(candidates.items[candidates.count - 1]);
        if (waste > allowed)
            return;
    }
}

void candidates_choose(void) {
    size_t most_live = heap.region_size * (size_t)flags.g1_mixed_gc_live_threshold_percent / 100;
    size_t freed = 0;
    FOR_EACH_REGION (region) {
        if (region->kind != REGION_OLD || region == old_space.current)
            continue;
        if (live_bytes(region) == 0) {
            region_set_kind(region, REGION_FREE);
            freed++;
        } else if (live_bytes(region) < most_live) {
            VECTOR_PUSH(&candidates, region);
        }
    }
    if (candidates.count > 0)
        qsort(candidates.items, candidates.count, sizeof(struct region *), by_rising_live_bytes);
    leave_waste();
    for (size_t i = 0; i < candidates.count; i++)
        remembered_track(candidates.items[i]);
    /* The default count must not cost the pause target, so only one that was asked for binds. */
    size_t pauses =
        FLAG_IS_SET(g1_mixed_gc_count_target) ? (size_t)MAX(flags.g1_mixed_gc_count_target, 1) : SIZE_MAX / 2;
    fewest_per_pause = (candidates.count + pauses - 1) / pauses;
    log_info(LOG_GC_ERGO, "Marking freed %zu empty regions, and left %zu for mixed pauses", freed, candidates.count);
}

bool candidates_exist(void) {
    return first_left < candidates.count;
}

double candidates_yield(void) {
    size_t live = live_bytes(candidates.items[first_left]);
    return (double)(heap.region_size - live) / (double)live;
}

static struct pause_work with_region(struct pause_work work, const struct region *region) {
    work.copied_bytes += OLD_BYTE_WEIGHT * (double)live_bytes(region);
    work.remembered_slots += (double)remembered_count(region);
    return work;
}

void candidates_take(struct young_plan *plan, struct pause_work *work) {
    plan->old_regions = &candidates.items[first_left];
    for (; candidates_exist(); first_left++) {
        struct region *region = candidates.items[first_left];
        if (!(traits_of(region->bottom) & TRAIT_CANDIDATE) || is_pinned(region->bottom)) {
            remembered_drop(region);
            continue;
        }
        struct pause_work more = with_region(*work, region);
        bool has_time = plan->old_count < fewest_per_pause || predictor_predict(more).total_nanos <= predictor_budget();
        bool has_room = more.copied_bytes + 2.0 * (double)heap.region_size <= (double)heap_room();
        if (plan->old_count > 0 && !(has_time && has_room))
            return;
        plan->old_regions[plan->old_count++] = region;
        *work = more;
    }
}

void candidates_release(const struct young_plan *plan) {
    for (size_t i = 0; i < plan->old_count; i++)
        remembered_drop(plan->old_regions[i]);
    if (!candidates_exist())
        candidates_drop_all();
}

void candidates_drop_all(void) {
    for (size_t i = first_left; i < candidates.count; i++)
        remembered_drop(candidates.items[i]);
    candidates.count = 0;
    first_left = 0;
}
