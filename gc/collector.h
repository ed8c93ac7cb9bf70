/* A collector is an old generation and a policy, behind this table. The regions, the young collector, the marker and
 * the compactor are shared by all. */
#pragma once
#include "gc/cycle.h"
#include "gc/spaces.h"
#include "merapi/gc/statistics.h"

/* How hard a collection tries. An allocation that keeps failing goes through these in order. */
enum effort { EFFORT_ROUTINE, EFFORT_FULL, EFFORT_LAST_RESORT };

/* For an old generation that promotes into holes among its objects, and not into whole cards. */
struct hole_operations {
    /* Takes back what is left of a worker's buffer, and gives it one of at least this size. False if there is none. */
    bool (*refill_buffer)(uint32_t worker, struct block *buffer, size_t size);
    void (*retire_buffer)(uint32_t worker, struct block buffer); /* At the end of a pause. */
    size_t (*free_bytes)(void);                                  /* Below the tops of old regions. */
};

struct collector {
    const char *name;
    const char *pause_names[PAUSE_KIND_COUNT]; /* Of the management beans, as are the pools'. */
    const char *pool_names[HEAP_POOL_COUNT];
    const char *young_log_name; /* These two are for a collector that does not evacuate old regions. */
    const char *old_log_name;
    bool evacuates_old; /* In young pauses. Its log counts regions. */
    bool is_parallel;
    bool adapts_survivors;

    void (*initialize)(void); /* Optional. */
    /* Old memory for promotion and pretenuring. Called by many threads at once. The caller sets the start bits. */
    struct block (*allocate_old)(size_t minimum, size_t desired);
    void (*give_back_old)(struct block unused); /* At the end of a pause. */
    const struct hole_operations *holes;        /* Optional: pauses then use these in place of the two above. */
    /* With the world stopped, runs pauses of at least this effort, and returns the greatest that it made. */
    enum effort (*collect)(enum effort effort, const char *cause);
    void (*collect_whole_heap)(bool is_last_resort); /* Optional: what a full pause runs for compaction_run. */
    /* Optional: called before a thread takes more of Eden. True asks for a collection first. */
    MAY_COLLECT bool (*pace)(struct thread *self);

    /* These two are NULL unless the collector marks concurrently. The second needs the world stopped, and no cycle. */
    const struct cycle_operations *cycle;
    void (*start_cycle)(const char *cause);
};

extern const struct collector *collector; /* The one that the flags chose. */
extern const struct collector serial_collector;
extern const struct collector parallel_collector;
extern const struct collector par_new_collector;
extern const struct collector cms_collector;
extern const struct collector g1_collector;

static inline size_t old_hole_bytes(void) {
    return collector->holes ? collector->holes->free_bytes() : 0;
}
