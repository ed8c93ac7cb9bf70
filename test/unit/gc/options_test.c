/* The options for allocation, for workers and for references. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gc/cycle.h"
#include "gc/references.h"
#include "gc/regions.h"
#include "gc/verifier.h"
#include "merapi/base/text.h"
#include "test/unit/gc/scenarios.h"

enum { REFERENCE_COUNT = 40000 };

static size_t tlab_after_a_megabyte(struct thread *self) {
    new_list(self, MB);
    return (size_t)(self->tlab.end - self->tlab.start);
}

/* The buffer has a sixteenth left when an object comes that does not fit. */
static size_t gives_up_its_tlab(struct thread *self) {
    new_array(self, byte_array_class, 15 * KB);
    const char *start = self->tlab.start;
    new_array(self, byte_array_class, 4 * KB);
    return self->tlab.start != start;
}

static size_t is_born_old(struct thread *self) {
    return region_of(new_array(self, byte_array_class, 8 * KB))->kind == REGION_OLD;
}

static size_t least_alignment(struct thread *self) {
    struct handle list = new_list(self, 4 * MB);
    uintptr_t bits = (uintptr_t)new_instance(self, empty_class);
    bits |= (uintptr_t)new_instance(self, empty_class);
    collect_young(self);
    heap_collect_explicitly(self);
    verifier_run("here");
    for (struct object *node = handle_get(list); node; node = object_load(node, array_reference_offset(0)))
        bits |= (uintptr_t)node;
    return bits & -bits;
}

static size_t asks_for_huge_pages(struct thread *self UNUSED) {
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0)
        skip();
    TEXT(maps);
    assert_true(text_append_file(&maps, "/proc/self/smaps"));
    AUTO_FREE char *start = memory_format("%lx-", (unsigned long)heap.base);
    char *line = strstr(strstr(maps.bytes, start), "VmFlags:");
    return strstr(strsep(&line, "\n"), " hg") != NULL;
}

static size_t explicit_full_pauses(struct thread *self) {
    heap_collect_explicitly(self);
    return (size_t)pauses_so_far(PAUSE_FULL);
}

static size_t explicit_cycles(struct thread *self) {
    heap_collect_explicitly(self);
    return cycle_count();
}

/* Helpers start when they are first called. */
static size_t threads_after_a_full_pause(struct thread *self) {
    new_list(self, 12 * MB);
    assert_int_equal(pauses_so_far(PAUSE_YOUNG), 0);
    heap_collect_explicitly(self);
    TEXT(status);
    assert_true(text_append_file(&status, "/proc/self/status"));
    return strtoul(strstr(status.bytes, "Threads:") + strlen("Threads:"), NULL, 10);
}

static struct handle new_weak_references(struct thread *self) {
    struct handle holders = handle_new(self, new_array(self, object_array_class, REFERENCE_COUNT));
    struct handle target = handle_new(self, NULL);
    for (int i = 0; i < REFERENCE_COUNT; i++) {
        *target.slot = new_node(self, i);
        struct object *weak = new_instance(self, reference_classes[STRENGTH_WEAK]);
        heap_store_reference(self, weak, REFERENCE_REFERENT, handle_get(target));
        if (i % 2 == 1)
            heap_store_reference(self, weak, REFERENCE_QUEUE, handle_get(target));
        array_store(self, handle_get(holders), i, weak);
    }
    return holders;
}

static _Atomic bool was_judged_with_help;

static bool judge_alive(struct object *object UNUSED) {
    return true;
}

static void note_help(struct worker *worker, reference *slot UNUSED) {
    if (worker->is_shared)
        was_judged_with_help = true;
}

static size_t settles_references_with_help(struct thread *self) {
    struct handle holders = new_weak_references(self);
    references_begin_discovery(false);
    for (int i = 0; i < REFERENCE_COUNT; i++) {
        struct object *weak = object_load(handle_get(holders), array_reference_offset(i));
        assert_true(references_discover(workers_leader(), weak, object_class(weak)));
    }
    references_settle(&(struct reference_tracer){judge_alive, note_help, NULL});
    return was_judged_with_help;
}

static size_t count_pending(struct thread *self, void (*collect)(struct thread *self)) {
    struct handle holders = new_weak_references(self);
    collect(self);
    for (int i = 0; i < REFERENCE_COUNT; i++) {
        const struct object *weak = object_load(handle_get(holders), array_reference_offset(i));
        assert_ptr_equal(object_load(weak, REFERENCE_REFERENT), object_load(weak, REFERENCE_QUEUE));
    }
    size_t count = 0;
    for (struct object *weak = heap_take_pending_references(); weak && count <= REFERENCE_COUNT; count++)
        weak = object_load(weak, REFERENCE_DISCOVERED);
    return count;
}

static size_t pending_after_young(struct thread *self) {
    return count_pending(self, collect_young);
}

static size_t pending_after_explicit(struct thread *self) {
    return count_pending(self, heap_collect_explicitly);
}

/* Every other node dies, so that all regions slide, in many lanes. */
static size_t occupied_after_sliding(struct thread *self) {
    struct handle list = new_list(self, 48 * MB);
    heap_collect_explicitly(self);
    size_t length = 0;
    for (struct object *node = handle_get(list); node; node = object_load(node, array_reference_offset(0)), length++) {
        const struct object *next = object_load(node, array_reference_offset(0));
        array_store(self, node, 0, next ? object_load(next, array_reference_offset(0)) : NULL);
        array_store(self, node, 1, node);
    }
    heap_collect_explicitly(self);
    verifier_run("here");
    for (struct object *node = handle_get(list); node; node = object_load(node, array_reference_offset(0)), length--)
        assert_ptr_equal(object_load(node, array_reference_offset(1)), node);
    assert_int_equal(length, 0);
    return regions_occupied(REGION_OLD);
}

#define FIXED_TLAB "-XX:TLABSize=16k -XX:-ResizeTLAB "
#define WORKERS "-Xmn32m -XX:ParallelGCThreads=3 "
#define THREADED (PARALLEL | G1 | CMS)

int main(void) {
    static const struct option_scenario scenarios[] = {
        {EVERY, "-XX:-UseTLAB", tlab_after_a_megabyte, 0, 0},
        {EVERY, FIXED_TLAB, tlab_after_a_megabyte, 16 * KB, 16 * KB},
        {EVERY, "-XX:TLABSize=16k", tlab_after_a_megabyte, 17 * KB, 64 * KB},
        {EVERY, FIXED_TLAB, gives_up_its_tlab, false, false},
        {EVERY, FIXED_TLAB "-XX:TLABRefillWasteFraction=8", gives_up_its_tlab, true, true},
        {EVERY, "-XX:PretenureSizeThreshold=4k", is_born_old, true, true},
        {EVERY, FIXED_TLAB "-XX:PretenureSizeThreshold=4k", is_born_old, false, false},
        {EVERY, "-XX:ObjectAlignmentInBytes=32", least_alignment, 32, 32},
        {EVERY, "-XX:ObjectAlignmentInBytes=256", least_alignment, 256, 256},
        {EVERY, "-Xmx128m -XX:-UseTransparentHugePages", asks_for_huge_pages, false, false},
        {EVERY, "-XX:+UseTransparentHugePages", asks_for_huge_pages, true, true},

        {EVERY, "", explicit_full_pauses, 1, 1},
        {EVERY, "-XX:+DisableExplicitGC", explicit_full_pauses, 0, 0},
        {G1 | CMS, "", explicit_cycles, 0, 0},
        {G1 | CMS, "-XX:+ExplicitGCInvokesConcurrent", explicit_cycles, 1, 1},
        {PARALLEL | G1, WORKERS, threads_after_a_full_pause, 3, 3},
        {PARALLEL, WORKERS "-XX:-UseParallelOldGC", threads_after_a_full_pause, 1, 1},
        {EVERY, WORKERS "-XX:+CMSParallelFullGC", occupied_after_sliding, 24 * MB, 26 * MB},

        {THREADED, WORKERS, settles_references_with_help, true, true},
        {THREADED, WORKERS "-XX:-ParallelRefProcEnabled", settles_references_with_help, false, false},
        {EVERY, WORKERS, pending_after_young, REFERENCE_COUNT / 2, REFERENCE_COUNT / 2},
        {EVERY, WORKERS, pending_after_explicit, REFERENCE_COUNT / 2, REFERENCE_COUNT / 2},
    };
    return run_option_scenarios(scenarios, ARRAY_LENGTH(scenarios));
}
