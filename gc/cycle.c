#include "gc/cycle.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "gc/background.h"
#include "gc/collector.h"
#include "gc/concurrent_marking.h"
#include "gc/pause.h"
#include "gc/phases.h"
#include "gc/predictor.h"
#include "gc/side_table.h"
#include "gc/sizing.h"
#include "gc/unloading.h"
#include "merapi/base/log.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"

#define MARKING_SHARE 0.7       /* Of a cycle's work; reclaiming is the rest. */
#define REMARK_BUDGET_SHARE 0.2 /* Marking that takes longer than this much of a pause goes back to the threads. */
#define LONGEST_ASSIST_NANOS (3 * NANOS_PER_MILLI)
#define IDLE_HELPER_NANOS (NANOS_PER_MILLI / 4)
#define OFTEN_PER_WORK 20 /* Cycles come often if they work for over one part in this many of the time. */
#define MARKS_PER_PIECE (256 * KB)

enum cycle_phase { CYCLE_IDLE, CYCLE_MARKING, CYCLE_RECLAIMING };

static struct {
    _Atomic(enum cycle_phase) phase;
    _Atomic uint64_t count;
    uint64_t number; /* In the log. */
    bool comes_often;
    int64_t start_nanos;
    int64_t phase_start_nanos;
    _Atomic int64_t work_nanos;
    _Atomic int64_t assist_nanos;

    size_t old_at_start;
    size_t old_freed; /* By the remark pause. */
    size_t runway;
    size_t expected_live;
    size_t last_live;
    size_t expected_growth;

    size_t clearing_pieces;  /* These come first, and make heap.marks ready for the next cycle. */
    size_t unloading_pieces; /* These come last, and free the dead classes. */
    size_t pieces;
    _Atomic size_t pieces_taken;
    _Atomic size_t pieces_done;
} cycle;

bool cycle_is_active(void) {
    return cycle.phase != CYCLE_IDLE;
}

uint64_t cycle_count(void) {
    return cycle.count;
}

size_t cycle_expected_growth(void) {
    return cycle.expected_growth;
}

static enum log_set phase_tags(void) {
    return collector->cycle->cycle_name ? LOG_GC_MARKING : LOG_GC;
}

static void log_duration(enum log_set set, const char *name, int64_t since) {
    log_info(set, "GC(%" PRIu64 ") %s %.3fms", cycle.number, name, (double)(os_nanos() - since) / NANOS_PER_MILLI);
}

static void begin_phase(enum cycle_phase phase, const char *name) {
    log_info(phase_tags(), "GC(%" PRIu64 ") %s", cycle.number, name);
    cycle.phase_start_nanos = os_nanos();
    cycle.phase = phase;
    background_wake();
}

void cycle_begin(void) {
    cycle.number = pause_take_number();
    cycle.comes_often = cycle.count > 0 && os_nanos() - cycle.start_nanos < OFTEN_PER_WORK * cycle.work_nanos;
    cycle.start_nanos = os_nanos();
    statistics_note_cycle_start();
    cycle.work_nanos = 0;
    cycle.assist_nanos = 0;
    cycle.old_at_start = sizing_old_occupied();
    cycle.old_freed = 0;
    size_t limit = collector->cycle->old_limit();
    cycle.runway = MAX(limit - MIN(cycle.old_at_start, limit), heap_room() / 4 + 1);
    cycle.expected_live =
        cycle.last_live ? MIN(cycle.last_live + cycle.last_live / 8, cycle.old_at_start) : cycle.old_at_start;
    if (collector->cycle->cycle_name)
        log_info(LOG_GC, "GC(%" PRIu64 ") %s", cycle.number, collector->cycle->cycle_name);
    begin_phase(CYCLE_MARKING, "Concurrent Mark");
}

static void become_idle(void) {
    if (collector->cycle->cycle_name)
        log_duration(LOG_GC, collector->cycle->cycle_name, cycle.start_nanos);
    cycle.count++;
    cycle.phase = CYCLE_IDLE;
}

void cycle_abandon(void) {
    if (!cycle_is_active())
        return;
    concurrent_marking_abandon();
    log_info(phase_tags(), "GC(%" PRIu64 ") Concurrent Mark Abort", cycle.number);
    become_idle();
}

static size_t growth_so_far(void) {
    size_t grown = sizing_old_occupied() + cycle.old_freed;
    return grown - MIN(cycle.old_at_start, grown);
}

/* Help shortens a cycle, so the growth that was seen understates what an unhelped one needs. */
static void end_cycle(void) {
    double helped = (double)cycle.assist_nanos / (double)MAX(cycle.work_nanos, 1);
    size_t growth = (size_t)((double)growth_so_far() * (1 + helped));
    cycle.expected_growth = MAX(growth, cycle.expected_growth - cycle.expected_growth / 4);
    collector->cycle->after_reclaiming();
    log_duration(phase_tags(), collector->cycle->reclaim_name, cycle.phase_start_nanos);
    log_info(LOG_GC_ERGO,
             "GC(%" PRIu64 ") The cycle took %.1fms of work, %.0f%% of it from allocating threads; the old "
             "generation grew by %zuM of the %zuM that it could",
             cycle.number, (double)cycle.work_nanos / NANOS_PER_MILLI, 100 * helped, growth_so_far() / MB,
             cycle.runway / MB);
    statistics_note_cycle_end();
    become_idle();
}

/* The memory goes back to the OS, unless cycles come so often that the page faults would cost more than it is worth. */
static void clear_marks(size_t piece) {
    size_t marks_size = align_up(bitmap_bytes(word_number(regions_limit())), os_page_size());
    size_t size = MIN(MARKS_PER_PIECE, marks_size - piece * MARKS_PER_PIECE);
    char *start = (char *)heap.marks + piece * MARKS_PER_PIECE;
    bool is_heap = piece * MARKS_PER_PIECE >= bitmap_bytes(word_number(heap.base));
    if (is_heap && cycle.comes_often)
        memset(start, 0, size);
    else
        os_discard(start, size);
}

bool cycle_reclaim_piece(void) {
    if (cycle.phase != CYCLE_RECLAIMING || cycle.pieces_taken >= cycle.pieces)
        return false;
    size_t piece = cycle.pieces_taken++;
    if (piece >= cycle.pieces)
        return false;
    if (piece < cycle.clearing_pieces)
        clear_marks(piece);
    else if (piece >= cycle.pieces - cycle.unloading_pieces)
        unloading_release_some();
    else
        collector->cycle->reclaim(piece - cycle.clearing_pieces);
    if (++cycle.pieces_done == cycle.pieces)
        end_cycle();
    return true;
}

static void prepare_reclaiming(size_t old_before) {
    log_duration(phase_tags(), "Concurrent Mark", cycle.phase_start_nanos);
    cycle.last_live = concurrent_marking_bytes();
    cycle.clearing_pieces = align_up(bitmap_bytes(word_number(heap.frontier)), MARKS_PER_PIECE) / MARKS_PER_PIECE;
    cycle.unloading_pieces = unloading_end();
    phase_end("Class Unloading");
    cycle.pieces = cycle.clearing_pieces + cycle.unloading_pieces + collector->cycle->after_marking();
    cycle.pieces_taken = 0;
    cycle.pieces_done = 0;
    cycle.old_freed = old_before - MIN(sizing_old_occupied(), old_before);
    sizing_after_marking(cycle.work_nanos, old_before, cycle.last_live);
    phase_end("Cleanup");
}

static void remark(void) {
    if (collector->cycle->before_remark)
        collector->cycle->before_remark();
    struct pause pause = {.kind = PAUSE_CONCURRENT, .title = collector->cycle->remark_name, .number = cycle.number};
    pause_begin(&pause);
    size_t old_before = sizing_old_occupied();
    bool has_ended = concurrent_marking_finish(os_nanos() + (int64_t)(predictor_budget() * REMARK_BUDGET_SHARE));
    if (has_ended)
        prepare_reclaiming(old_before);
    pause_end(&pause);
    if (has_ended)
        begin_phase(CYCLE_RECLAIMING, collector->cycle->reclaim_name);
}

MAY_COLLECT static bool try_remark(struct thread *self) {
    if (!concurrent_marking_is_drained())
        return false;
    if (!safepoint_begin_if_first(self, "Remark"))
        return true;
    if (cycle.phase == CYCLE_MARKING)
        remark();
    pause_resume_world(self);
    return true;
}

static int64_t work_for_a_moment(void) {
    int64_t start = os_nanos();
    bool has_worked = cycle.phase == CYCLE_MARKING ? concurrent_marking_step() : cycle_reclaim_piece();
    int64_t nanos = has_worked ? MAX(os_nanos() - start, 1) : 0;
    cycle.work_nanos += nanos;
    return nanos;
}

bool cycle_step(struct thread *self) {
    return work_for_a_moment() > 0 || (cycle.phase == CYCLE_MARKING && try_remark(self));
}

static double progress(void) {
    if (cycle.phase == CYCLE_RECLAIMING)
        return MARKING_SHARE + (1 - MARKING_SHARE) * (double)cycle.pieces_done / (double)cycle.pieces;
    return MARKING_SHARE * fmin((double)concurrent_marking_bytes() / (double)(cycle.expected_live + 1), 1);
}

/* The cycle is behind when it has used more of its runway than it has done of its work. */
static bool is_behind(void) {
    return cycle_is_active() &&
           progress() * (double)cycle.runway < (double)growth_so_far() + predictor_eden_survivors();
}

void cycle_assist(struct thread *self) {
    for (int64_t total = 0; total < LONGEST_ASSIST_NANOS && is_behind() && !thread_poll_is_armed(self);) {
        int64_t nanos = work_for_a_moment();
        if (nanos == 0) {
            cycle_step(self);
            return;
        }
        cycle.assist_nanos += nanos;
        total += nanos;
    }
}

MAY_COLLECT static void help_to_the_end(struct thread *self) {
    for (uint64_t count = cycle.count; cycle_is_active() && cycle.count == count; thread_serve_poll(self)) {
        if (cycle_step(self))
            continue;
        thread_become_blocked(self);
        nanosleep(&(struct timespec){.tv_nsec = IDLE_HELPER_NANOS}, NULL);
        thread_become_running(self);
    }
}

void cycle_start(struct thread *self, const char *cause) {
    safepoint_begin(self, "CollectConcurrently");
    if (!cycle_is_active())
        collector->start_cycle(cause);
    pause_resume_world(self);
    background_start_if_wanted(self);
}

/* A cycle that another thread starts after the first wait has as fresh a snapshot as ours would have. */
void cycle_run(struct thread *self, const char *cause) {
    help_to_the_end(self);
    cycle_start(self, cause);
    help_to_the_end(self);
}
