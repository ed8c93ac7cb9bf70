/* What the management beans show of memory and collections. The caller is THREAD_RUNNING, so no pause is under way. */
#pragma once
#include "merapi/threads/event.h"

enum memory_pool { POOL_EDEN, POOL_SURVIVOR, POOL_OLD, POOL_METASPACE, POOL_CODE_CACHE, POOL_COUNT };
enum { HEAP_POOL_COUNT = POOL_OLD + 1 };

enum pause_kind { PAUSE_YOUNG, PAUSE_FULL, PAUSE_CONCURRENT /* Within a cycle. */, PAUSE_KIND_COUNT };

/* In bytes, with used <= committed <= maximum. A heap pool's committed size is what it may fill before a collection;
 * the OS provides only the pages that have been touched. */
struct memory_usage {
    int64_t initial;
    int64_t used;
    int64_t committed;
    int64_t maximum; /* -1 if there is no limit. */
};

struct pause_record {
    int64_t start_nanos; /* Of uptime. */
    int64_t end_nanos;
    bool is_cycle;          /* And no pause. */
    bool has_collected_old; /* Of a young pause: it was mixed. */
    struct memory_usage before[POOL_COUNT];
    struct memory_usage after[POOL_COUNT];
};

struct pause_statistics {
    int64_t count;
    int64_t total_nanos;
    struct pause_record last;
};

const char *statistics_pool_name(enum memory_pool pool);
struct memory_usage statistics_pool_usage(enum memory_pool pool);
struct memory_usage statistics_pool_peak(enum memory_pool pool);
void statistics_reset_pool_peak(enum memory_pool pool);
struct memory_usage statistics_pool_after_collection(enum memory_pool pool); /* Of a heap pool. */
void statistics_measure_pools(struct memory_usage pools[POOL_COUNT]);
struct memory_usage statistics_total_usage(bool is_heap);

const char *statistics_pause_name(enum pause_kind kind); /* NULL if the collector shows no such kind. */
bool statistics_pause_collects(enum pause_kind kind, enum memory_pool pool);
bool statistics_record_collects(enum pause_kind kind, const struct pause_record *record, enum memory_pool pool);
struct pause_statistics statistics_of_pauses(enum pause_kind kind);
uint32_t statistics_worker_count(void);

/* A collection, as one of the collector beans counted it. */
struct collection_report {
    enum pause_kind kind;
    int64_t number;
    const char *cause;
    struct pause_record record;
};

/* From now on a report of each collection is kept until it is taken, oldest first. */
void statistics_start_reports(void);
bool statistics_take_report(struct collection_report *report); /* False if there is none. */
extern struct event statistics_report_event;                   /* Signalled after each is added. */

/* For the collector, with the world stopped. */
void statistics_initialize(void);
void statistics_note_pause(enum pause_kind kind, const char *cause, const struct pause_record *record);
/* A collector that has no bean for the pauses within a cycle counts each whole cycle with its full collections. The
 * second is called while the program runs. */
void statistics_note_cycle_start(void);
void statistics_note_cycle_end(void);
