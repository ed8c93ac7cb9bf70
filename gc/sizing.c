#include "gc/sizing.h"

#include <math.h>

#include "gc/collector.h"
#include "gc/large_space.h"
#include "gc/workers.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"

#define LARGEST_DEFAULT_HEAP (30 * GB) /* The most that needs no wider alignment. */
#define SMALL_DEFAULT_HEAP (125 * MB)  /* Below this, MinRAMPercentage applies. */
#define SMALLEST_HEAP (2 * MB)
#define FIRST_YOUNG_SIZE (16 * MB)
#define CMS_YOUNG_PER_WORKER (64 * MB)
#define SMALLEST_OLD_HEADROOM (24 * MB)
#define KEPT_GROWTH_NANOS 2e9
#define HISTORY_WEIGHT 0.5 /* Of the past, in running averages. */

/* Without GCTimeRatio, the share of the time that pauses may take is this at this size, and grows with the square
 * root of the size: a megabyte is worth less time the more of them there are. */
#define GOAL_SHARE 0.01
#define GOAL_SIZE (16 * MB)
#define LOOSEST_GOAL_SHARE 0.08

enum {
    ADAPTIVE_SURVIVOR_RATIO = 4,
    BYPASSES_BEFORE_RETRYING = 16,
    ADAPTIVE_TENURING_LIMIT = 7,
    G1_TIME_RATIO = 12,
    THRASHING_COLLECTIONS = 5,
};

static struct {
    size_t young_floor;
    size_t young_ceiling;
    size_t heap_floor;
    uint32_t survivor_ratio;
    uint32_t tenuring_limit;
    bool adapts_tenuring;
    bool adapts_young_size;
    bool is_eden_fixed;
    size_t smallest_eden;
} bounds;

static size_t young_size;
static size_t largest_eden = SIZE_MAX;
static size_t old_headroom; /* Above what the last full collection left. */
static size_t old_limit;
static uint32_t tenuring_threshold;

static struct {
    int64_t last_pause_end;
    double pause_nanos; /* Running averages, of young pauses and of the time from one's end to the next's. */
    double cycle_nanos;
    size_t copied; /* Recent peaks, which fade. */
    size_t large_demand;
    size_t survivor_bytes; /* These two are of the last pause. */
    size_t promoted_bytes;
    uint32_t tenuring_ceiling;
    uint32_t bypasses_left;
    int64_t last_full_end;
    int64_t paused_nanos; /* Since then. */
    size_t old_after_full;
    uint32_t futile_collections;
} history;

static size_t clamp(size_t value, size_t least, size_t most) {
    return MIN(MAX(value, least), most);
}

static size_t less_or_zero(size_t value, size_t less) {
    return value - MIN(less, value);
}

static size_t whole_regions(size_t size) {
    return MAX(align_down(size + heap.region_size / 2, heap.region_size), heap.region_size);
}

static size_t share_of_memory(double percentage) {
    return (size_t)((double)os_physical_memory() * percentage / 100);
}

size_t sizing_choose_maximum(void) {
    if (flags.max_heap_size > 0)
        return flags.max_heap_size;
    size_t largest = FLAG_IS_SET(max_ram_percentage) || FLAG_IS_SET(max_ram) ? 128 * GB : LARGEST_DEFAULT_HEAP;
    size_t maximum = share_of_memory(flags.min_ram_percentage);
    if (maximum >= SMALL_DEFAULT_HEAP)
        maximum = MAX(share_of_memory(flags.max_ram_percentage), SMALL_DEFAULT_HEAP);
    return MAX(clamp(maximum, SMALLEST_HEAP, largest), MAX(flags.initial_heap_size, flags.min_heap_size));
}

static struct generation_sizes divide(size_t young, size_t old) {
    size_t survivor = whole_regions(young / (bounds.survivor_ratio + 2));
    return (struct generation_sizes){whole_regions(less_or_zero(young, 2 * survivor)), survivor, old};
}

size_t sizing_old_occupied(void) {
    return less_or_zero(regions_occupied(REGION_OLD), old_hole_bytes()) + large_space.old_bytes;
}

/* Eden leaves room for what will probably survive it; in a tight heap half is always enough. */
static void apply(void) {
    struct generation_sizes sizes = divide(young_size, old_limit);
    if (sizes.eden > largest_eden)
        sizes = divide(largest_eden / bounds.survivor_ratio * (bounds.survivor_ratio + 2), old_limit);
    size_t copied = less_or_zero(history.copied + history.copied / 4, old_hole_bytes() / 2); /* Not all will fit. */
    size_t reserve = MIN(MAX(copied, sizes.survivor), heap_room() / 2);
    eden_space.limit = MIN(sizes.eden, MAX(align_down(heap_room() - reserve, heap.region_size), heap.region_size));
    eden_space.spare_to_leave = MIN(history.copied, reserve);
    survivor_space.limit = sizes.survivor;
}

bool sizing_eden_is_fixed(void) {
    return bounds.is_eden_fixed;
}

size_t sizing_smallest_eden(void) {
    return bounds.smallest_eden;
}

void sizing_limit_eden(size_t most) {
    if (bounds.is_eden_fixed)
        return;
    largest_eden = MAX(most, bounds.smallest_eden);
    apply();
}

static void bound_young_generation(void) {
    bounds.is_eden_fixed = flags.new_size > 0 && flags.new_size == flags.max_new_size;
    bounds.smallest_eden = MAX(flags.new_size, heap.region_size);
    if (flags.use_g1_gc && FLAG_IS_SET(g1_new_size_percent))
        bounds.smallest_eden = MAX(bounds.smallest_eden, heap.maximum / 100 * (size_t)flags.g1_new_size_percent);
    size_t most = heap.maximum - heap.maximum / 8;
    if (flags.new_size > most)
        log_warning(LOG_GC_ERGO, "NewSize (%zuk) leaves too little of the heap (%zuk). A size of %zuk will be used.",
                    flags.new_size / KB, heap.maximum / KB, most / KB);
    size_t parts = (size_t)flags.new_ratio + 1;
    size_t ceiling = flags.max_new_size > 0 ? flags.max_new_size : heap.maximum / parts;
    if (flags.use_g1_gc && flags.max_new_size == 0 && !FLAG_IS_SET(new_ratio))
        ceiling = heap.maximum / 100 * (size_t)flags.g1_max_new_size_percent;
    if (flags.use_conc_mark_sweep_gc && flags.max_new_size == 0 && !FLAG_IS_SET(new_ratio))
        ceiling = MIN(ceiling, CMS_YOUNG_PER_WORKER * workers_count());
    bounds.young_ceiling = clamp(MAX(ceiling, flags.new_size), 3 * heap.region_size, most);
    size_t floor = bounds.heap_floor > 0 ? bounds.heap_floor / parts : FIRST_YOUNG_SIZE;
    bounds.adapts_young_size = !flags.use_parallel_gc || flags.use_adaptive_size_policy;
    if (!bounds.adapts_young_size)
        floor = MAX(floor, flags.initial_heap_size / parts);
    floor = MAX(floor, bounds.smallest_eden);
    bounds.young_floor = clamp(flags.new_size > 0 ? flags.new_size : floor, 3 * heap.region_size, bounds.young_ceiling);
    FLAG_SET_ERGONOMIC(new_size, bounds.young_floor);
    FLAG_SET_ERGONOMIC(max_new_size, bounds.young_ceiling);
}

/* A start size that the user did not ask for is no reason to take memory, so only one that was given is a floor. */
static void bound_heap(void) {
    size_t initial = flags.initial_heap_size;
    bool is_given = initial > 0 || FLAG_IS_SET(initial_ram_percentage) || flags.always_pre_touch;
    if (initial == 0)
        initial = share_of_memory(flags.initial_ram_percentage);
    initial = MIN(align_up(MAX(initial, flags.min_heap_size), heap.region_size), heap.maximum);
    bounds.heap_floor = is_given ? initial : MIN(flags.min_heap_size, heap.maximum);
    FLAG_SET_ERGONOMIC(max_heap_size, heap.maximum);
    FLAG_SET_ERGONOMIC(initial_heap_size, initial);
}

/* In a heap that is nearly full, the limit lies a third of the way to the end, so that young pauses still have room. */
static void set_old_limit(void) {
    size_t live = history.old_after_full;
    size_t young = MIN(young_size, largest_eden);
    size_t most = MAX(heap.maximum - young, live + (heap.maximum - live) / 3);
    old_limit = MIN(MAX(live + old_headroom, less_or_zero(bounds.heap_floor, young_size)), most);
}

static void bound_survivors(void) {
    bool is_adaptive = collector->adapts_survivors && flags.use_adaptive_size_policy;
    bounds.survivor_ratio =
        is_adaptive && !FLAG_IS_SET(survivor_ratio) ? ADAPTIVE_SURVIVOR_RATIO : flags.survivor_ratio;
    if (flags.initial_tenuring_threshold > flags.max_tenuring_threshold)
        FLAG_SET_ERGONOMIC(initial_tenuring_threshold, flags.max_tenuring_threshold);
    bool is_limit_given = FLAG_IS_SET(max_tenuring_threshold);
    bool has_range =
        FLAG_IS_SET(initial_tenuring_threshold) && flags.initial_tenuring_threshold < flags.max_tenuring_threshold;
    bounds.adapts_tenuring = is_adaptive && (!is_limit_given || has_range);
    bounds.tenuring_limit =
        is_limit_given ? flags.max_tenuring_threshold : MAX(flags.initial_tenuring_threshold, ADAPTIVE_TENURING_LIMIT);
    history.tenuring_ceiling = bounds.adapts_tenuring ? flags.initial_tenuring_threshold : flags.max_tenuring_threshold;
    tenuring_threshold = history.tenuring_ceiling;
}

/* The defaults that depend on the collector, as tools read them back. */
static void choose_defaults(void) {
    if (flags.use_g1_gc && !FLAG_IS_SET(gc_time_ratio))
        FLAG_SET_ERGONOMIC(gc_time_ratio, G1_TIME_RATIO);
    bool sizes_by_time = flags.use_parallel_gc && flags.use_adaptive_size_policy;
    if (!FLAG_IS_SET(min_heap_free_ratio) && (sizes_by_time || flags.min_heap_free_ratio > flags.max_heap_free_ratio))
        FLAG_SET_ERGONOMIC(min_heap_free_ratio, 0);
    if (!FLAG_IS_SET(max_heap_free_ratio) && (sizes_by_time || flags.min_heap_free_ratio > flags.max_heap_free_ratio))
        FLAG_SET_ERGONOMIC(max_heap_free_ratio, 100);
}

void sizing_initialize(void) {
    choose_defaults();
    bound_heap();
    bound_young_generation();
    bound_survivors();
    if (flags.always_pre_touch)
        regions_make_spare(bounds.heap_floor);
    young_size = bounds.young_floor;
    old_headroom = bounds.heap_floor > 0 ? heap.region_size : 2 * SMALLEST_OLD_HEADROOM;
    set_old_limit();
    apply();
}

struct generation_sizes sizing_present(void) {
    return (struct generation_sizes){eden_space.limit, survivor_space.limit, old_limit};
}

struct generation_sizes sizing_largest(void) {
    return divide(bounds.young_ceiling, heap.maximum - bounds.young_floor);
}

uint32_t sizing_tenuring_threshold(void) {
    return tenuring_threshold;
}

bool sizing_old_is_full(void) {
    return sizing_old_occupied() > old_limit;
}

bool sizing_promotion_is_safe(void) {
    size_t young = regions_occupied(REGION_EDEN) + regions_occupied(REGION_SURVIVOR);
    size_t expected = MIN(history.copied, young);
    size_t room = heap_room() + old_hole_bytes();
    if (expected <= room)
        return true;
    log_info(LOG_GC_ERGO,
             "Recent young pauses copied %zuK, and only %zuK are free: collecting the whole heap. Raise -Xmx",
             expected / KB, room / KB);
    return false;
}

bool sizing_is_thrashing(void) {
    return flags.use_gc_overhead_limit && history.futile_collections >= THRASHING_COLLECTIONS;
}

void sizing_forgive_thrashing(void) {
    history.futile_collections = 0;
}

static double goal_share(size_t size) {
    if (FLAG_IS_SET(gc_time_ratio))
        return 1.0 / (flags.gc_time_ratio + 1);
    return fmin(GOAL_SHARE * sqrt((double)size / GOAL_SIZE), LOOSEST_GOAL_SHARE);
}

static double blend(double average, int64_t sample) {
    return average == 0 ? (double)sample : HISTORY_WEIGHT * average + (1 - HISTORY_WEIGHT) * (double)sample;
}

static size_t fading_peak(size_t peak, size_t sample) {
    return MAX(peak - peak / 4, sample);
}

/* Pauses come half as often in twice the space, and the averages are scaled to match. */
static void resize_young_generation(struct pause_facts facts) {
    history.pause_nanos = blend(history.pause_nanos, facts.end_nanos - facts.start_nanos);
    history.cycle_nanos = blend(history.cycle_nanos, facts.end_nanos - history.last_pause_end);
    double share = history.pause_nanos / history.cycle_nanos;
    double excess = share / goal_share(young_size);
    double factor = 1;
    if (excess > 1)
        factor = fmin(sqrt(excess), 2);
    else if (excess < 0.4)
        factor = 0.9;
    size_t size = clamp((size_t)((double)young_size * factor), bounds.young_floor, bounds.young_ceiling);
    if (size != young_size)
        log_debug(LOG_GC_ERGO, "Young pauses take %.2f%% of the time, against a goal of %.2f%%: young size %zuK->%zuK",
                  100 * share, 100 * goal_share(young_size), young_size / KB, size / KB);
    history.cycle_nanos *= (double)size / (double)young_size;
    young_size = size;
}

/* Copying an object again pays only if a fair part of such objects die in the meantime. */
static void adapt_tenuring_ceiling(size_t survived_again) {
    if (history.tenuring_ceiling == 0) /* Nothing could be learnt. */
        history.tenuring_ceiling = MIN(bounds.tenuring_limit, 1);
    if (!bounds.adapts_tenuring || history.survivor_bytes == 0)
        return;
    double survival = (double)survived_again / (double)history.survivor_bytes;
    if (survival > 0.8)
        history.tenuring_ceiling = MAX(history.tenuring_ceiling / 2, 1);
    else if (survival < 0.5)
        history.tenuring_ceiling = MIN(history.tenuring_ceiling + 1, bounds.tenuring_limit);
}

/* When most of Eden survives, and then all of that again, the survivor spaces only add a copy. They are tried again
 * every few pauses. */
static bool should_bypass_survivors(const struct young_result *result, size_t survived_again) {
    bool is_eden_kept = 2 * (result->survived[0] + result->promoted[0]) > result->eden_bytes;
    if (!bounds.adapts_tenuring || !is_eden_kept)
        history.bypasses_left = 0;
    else if (history.survivor_bytes > 0 && survived_again > history.survivor_bytes / 10 * 9)
        history.bypasses_left = BYPASSES_BEFORE_RETRYING;
    else if (history.bypasses_left > 0)
        history.bypasses_left--;
    return history.bypasses_left > 0;
}

/* The youngest age at which the survivors outgrow their target share of the space. */
static uint32_t choose_tenuring_threshold(const size_t *survived) {
    size_t target = survivor_space.limit / 100 * flags.target_survivor_ratio;
    size_t total = 0;
    for (uint32_t age = 1; age < history.tenuring_ceiling; age++) {
        total += survived[age - 1];
        if (total > target)
            return age;
    }
    return history.tenuring_ceiling;
}

static void note_pause(struct pause_facts facts, size_t copied) {
    history.copied = fading_peak(history.copied, copied);
    history.large_demand = fading_peak(history.large_demand, facts.large_demand);
    history.last_pause_end = facts.end_nanos;
    set_old_limit();
    apply();
}

void sizing_after_young_pause(struct pause_facts facts, const struct young_result *result) {
    size_t copied = young_bytes_copied(result);
    history.paused_nanos += facts.end_nanos - facts.start_nanos;
    if (bounds.adapts_young_size)
        resize_young_generation(facts);
    size_t survived_again = copied - result->survived[0] - result->promoted[0];
    bool bypasses_survivors = should_bypass_survivors(result, survived_again);
    adapt_tenuring_ceiling(survived_again);
    history.survivor_bytes = young_bytes_in(result->survived);
    history.promoted_bytes = young_bytes_in(result->promoted);
    note_pause(facts, copied + result->old_bytes_copied);
    tenuring_threshold = bypasses_survivors ? 0 : choose_tenuring_threshold(result->survived);
}

/* The headroom lasts, at the last cycle's rate of promotion, until the pause is within the goal's share. */
static size_t choose_old_headroom(struct pause_facts facts, size_t live) {
    double share = (double)(facts.end_nanos - facts.start_nanos) / (double)(facts.end_nanos - history.last_full_end);
    double growth = (double)less_or_zero(facts.old_before, history.old_after_full);
    size_t least = MAX(live / 2, SMALLEST_OLD_HEADROOM);
    double most = (double)MAX(2 * live, 4 * SMALLEST_OLD_HEADROOM);
    return MAX((size_t)fmin(growth * share / goal_share(live + least), most), least);
}

/* The free bytes that make up this percentage of the whole, beside the live ones. */
static size_t free_bytes_for(int percent, size_t live) {
    return percent == 100 ? heap.maximum : MIN(live * (size_t)percent / (size_t)(100 - percent), heap.maximum);
}

/* What may be free is divided between the generations as NewRatio says. */
static void obey_free_ratios(size_t live) {
    if (FLAG_IS_SET(max_heap_free_ratio) && flags.max_heap_free_ratio < 100) {
        size_t allowed = free_bytes_for(flags.max_heap_free_ratio, live);
        young_size = clamp(allowed / ((size_t)flags.new_ratio + 1), bounds.young_floor, young_size);
        old_headroom = MIN(old_headroom, MAX(less_or_zero(allowed, young_size), MAX(allowed / 2, heap.region_size)));
        history.copied = MIN(history.copied, young_size);
        history.large_demand = MIN(history.large_demand, young_size);
    }
    if (FLAG_IS_SET(min_heap_free_ratio))
        old_headroom = MAX(old_headroom, free_bytes_for(flags.min_heap_free_ratio, live));
}

static void note_futility(struct pause_facts facts) {
    bool has_freed_little = heap_room() < heap.maximum / 100 * (size_t)flags.gc_heap_free_limit;
    int64_t paused_nanos = history.paused_nanos + facts.end_nanos - facts.start_nanos;
    bool has_taken_long = paused_nanos > (facts.end_nanos - history.last_full_end) / 100 * flags.gc_time_limit;
    history.futile_collections = has_freed_little && has_taken_long ? history.futile_collections + 1 : 0;
}

static void resize_old_generation(struct pause_facts facts, size_t live) {
    old_headroom = choose_old_headroom(facts, live);
    obey_free_ratios(live);
    history.old_after_full = live;
    history.last_full_end = facts.end_nanos;
    history.paused_nanos = 0;
}

void sizing_after_marking(int64_t work_nanos, size_t old_before, size_t live) {
    int64_t now = os_uptime_nanos();
    resize_old_generation((struct pause_facts){now - work_nanos, now, .old_before = old_before}, live);
    set_old_limit();
}

void sizing_after_full_pause(struct pause_facts facts) {
    size_t live = sizing_old_occupied();
    note_futility(facts);
    resize_old_generation(facts, live);
    history.survivor_bytes = 0;
    history.promoted_bytes = 0;
    note_pause(facts, 0);
    log_debug(LOG_GC_ERGO, "%zuK are live: the next full collection comes at %zuK", live / KB, old_limit / KB);
}

void sizing_give_back_memory(void) {
    LOCK_SCOPE(&heap.lock);
    size_t large_need = history.large_demand + history.large_demand / 2;
    if (large_space_spare() > 2 * large_need)
        large_space_trim(large_need);
    size_t need = eden_space.limit + survivor_space.limit + history.copied;
    /* The old generation will soon grow again, and fresh pages are dear. */
    double promoted_soon = (double)history.promoted_bytes * KEPT_GROWTH_NANOS / fmax(history.cycle_nanos, 1);
    need += (size_t)fmin(promoted_soon, (double)less_or_zero(old_limit, sizing_old_occupied()));
    need = MAX(need, less_or_zero(bounds.heap_floor, heap.occupied));
    if (regions_spare() > need + need / 4) /* With slack, so that a steady program makes no system call. */
        regions_trim(need);
}
