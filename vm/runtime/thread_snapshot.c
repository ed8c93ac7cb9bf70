#include "merapi/runtime/thread_snapshot.h"

#include <stdlib.h>

#include "merapi/classes/known.h"
#include "merapi/code/bytecode.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/threads/monitor.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"

/* The objects that a thread has locked, sorted by address, and which of them a frame has accounted for. */
struct held_set {
    struct root_visitor visitor;
    VECTOR(struct held_entry {
        struct object *object;
        bool is_placed;
    }) entries;
};

static void add_held(struct root_visitor *visitor, struct object **slot) {
    struct held_set *set = (struct held_set *)visitor;
    VECTOR_PUSH(&set->entries, (struct held_entry){.object = *slot});
}

static int compare_held(const void *first, const void *second) {
    uintptr_t left = (uintptr_t)((const struct held_entry *)first)->object;
    uintptr_t right = (uintptr_t)((const struct held_entry *)second)->object;
    return (left > right) - (left < right);
}

static void place(struct thread *self, struct thread_snapshot *snapshot, struct held_set *set, struct object *object,
                  int32_t depth) {
    struct held_entry key = {.object = object};
    struct held_entry *entry = bsearch(&key, set->entries.items, set->entries.count, sizeof key, compare_held);
    if (!entry)
        return;
    entry->is_placed = true;
    VECTOR_PUSH(&snapshot->monitors, (struct held_monitor){handle_new(self, object), depth});
}

/* Frames keep no list of their locks, so that locking costs nothing for the sake of a dump. But compilers guard each
 * synchronized block with a handler that unlocks a local: `[astore] aload N; monitorexit`. Returns N, or -1. */
static int32_t local_unlocked_by(const struct method_code *code, const struct exception_handler *handler) {
    if (handler->catch_index != 0)
        return -1;
    struct instruction load = instruction_decode(code->bytes, handler->target);
    if (load.traits & TRAIT_STORES_LOCAL)
        load = instruction_decode(code->bytes, load.bci + load.length);
    bool unlocks = (load.traits & TRAIT_LOADS_LOCAL) && code->bytes[load.bci + load.length] == BYTECODE_MONITOREXIT;
    return unlocks ? (int32_t)load.index : -1;
}

static void place_locks_of(struct thread *self, struct thread_snapshot *snapshot, struct held_set *set,
                           const struct frame *frame, int32_t depth) {
    const struct method_code *code = &frame->body->code;
    for (uint32_t i = 0; frame->bci != BCI_ENTRY && i < code->handler_count; i++) {
        const struct exception_handler *handler = &code->handlers[i];
        bool covers = (uint32_t)frame->bci >= handler->start && (uint32_t)frame->bci < handler->end;
        int32_t local = covers ? local_unlocked_by(code, handler) : -1;
        if (local >= 0)
            place(self, snapshot, set, (struct object *)*frame_slot(frame, local), depth);
    }
    place(self, snapshot, set, frame_locked_object(frame), depth);
}

static void find_monitors(struct thread *self, struct thread_snapshot *snapshot, struct thread *target) {
    struct held_set set = {.visitor = {add_held}};
    monitors_visit_held(target, &set.visitor);
    if (set.entries.count == 0)
        return;
    qsort(set.entries.items, set.entries.count, sizeof(struct held_entry), compare_held);
    int32_t depth = 0;
    FOR_EACH_FRAME(frame, &target->anchor) {
        if (!method_is_hidden(frame.method))
            place_locks_of(self, snapshot, &set, &frame, depth++);
    }
    /* What frames beyond the trace have locked is left out. */
    while (snapshot->monitors.count > 0 &&
           (size_t)snapshot->monitors.items[snapshot->monitors.count - 1].depth >= snapshot->trace.frames.count)
        snapshot->monitors.count--;
    for (size_t i = 0; i < set.entries.count; i++) {
        if (!set.entries.items[i].is_placed)
            place(self, snapshot, &set, set.entries.items[i].object, -1);
    }
    VECTOR_FREE(&set.entries);
}

static struct object *blocker_of(const struct thread *thread) {
    if (thread->status & STATUS_BIT_PARKED)
        return KNOWN_LOAD(thread->carrier_thread, THREAD_PARK_BLOCKER);
    bool shows_monitor = thread->status == STATUS_BLOCKED || (thread->status & STATUS_BIT_IN_OBJECT_WAIT);
    return shows_monitor ? monitor_object(thread->awaited_monitor) : NULL;
}

static enum blocker_kind blocker_kind_of(uint32_t status) {
    if (status & STATUS_BIT_PARKED)
        return BLOCKER_PARK;
    return status == STATUS_BLOCKED ? BLOCKER_LOCK : BLOCKER_WAIT;
}

/* The target may leave its frames while the trace still names their bodies. */
static void hold_classes(struct thread *self, const struct stack_trace *trace) {
    const struct root_group *previous = NULL;
    for (size_t i = 0; i < trace->frames.count; i++) {
        const struct class *class = trace_frame_body(trace->frames.items[i])->method->holder;
        if (class->ties & TIE_CLASS && class->root_group != previous) {
            handle_new(self, class_mirror(class));
            previous = class->root_group;
        }
    }
}

void thread_snapshot_take(struct thread *self, struct thread_snapshot *snapshot, struct thread *target,
                          int32_t max_depth, bool with_monitors) {
    snapshot->thread = handle_new(self, target->carrier_thread);
    snapshot->status = target->status;
    snapshot->is_in_native = target->state == THREAD_NATIVE;
    snapshot->blocker = handle_new(self, blocker_of(target));
    snapshot->blocker_kind = blocker_kind_of(snapshot->status);
    thread_read_delays(target, &snapshot->blocked, &snapshot->waited);
    stack_trace_capture(&snapshot->trace, target, max_depth);
    hold_classes(self, &snapshot->trace);
    if (with_monitors)
        find_monitors(self, snapshot, target);
}

struct snapshot_request {
    struct thread *self;
    struct thread_snapshot *snapshot;
    bool with_monitors;
};

static void take_if_alive(struct thread *target, void *context) {
    const struct snapshot_request *request = context;
    if (target->status & STATUS_BIT_ALIVE)
        thread_snapshot_take(request->self, request->snapshot, target, -1, request->with_monitors);
}

void thread_snapshot_take_of(struct thread *self, struct thread_snapshot *snapshot, struct handle thread,
                             bool with_monitors) {
    threads_lock(self);
    struct thread *target = java_thread_of(handle_get(thread));
    if (target)
        handshake(self, target, take_if_alive, &(struct snapshot_request){self, snapshot, with_monitors});
    threads_unlock();
}

void thread_snapshot_free(struct thread_snapshot *snapshot) {
    VECTOR_FREE(&snapshot->trace.frames);
    VECTOR_FREE(&snapshot->monitors);
}

struct object *thread_blocker_owner(const struct thread *thread) {
    struct object *blocker = blocker_of(thread);
    if (!blocker)
        return NULL;
    if (thread->status & STATUS_BIT_PARKED) {
        const struct class *synchronizer = known_classes[KNOWN_SYNCHRONIZER];
        return synchronizer && object_is_instance(blocker, synchronizer) ? KNOWN_LOAD(blocker, SYNCHRONIZER_OWNER)
                                                                         : NULL;
    }
    /* A thread takes the monitor that it was blocked on before it notices that the world is stopped. */
    const struct thread *owner = monitor_owner(thread->awaited_monitor);
    return owner && owner != thread ? owner->carrier_thread : NULL;
}

static struct thread *awaited_thread(const struct thread *thread, bool with_synchronizers) {
    bool needs_lock = thread->status == STATUS_BLOCKED || (with_synchronizers && (thread->status & STATUS_BIT_PARKED));
    const struct object *owner = needs_lock ? thread_blocker_owner(thread) : NULL;
    return owner ? java_thread_of(owner) : NULL;
}

/* Each thread waits for at most one other, so a walk that comes back to one of its own steps has found a cycle. */
void deadlocks_find(struct deadlocks *deadlocks, bool with_synchronizers) {
    monitors_identify_owners();
    AUTO_FREE size_t *walk_of = memory_allocate_zeroed(threads_count() * sizeof(size_t));
    AUTO_FREE struct thread **threads = java_threads_in_order();
    for (size_t walk = 1; threads[walk - 1]; walk++) {
        struct thread *thread = threads[walk - 1];
        for (; thread && !walk_of[thread->list_index]; thread = awaited_thread(thread, with_synchronizers))
            walk_of[thread->list_index] = walk;
        if (!thread || walk_of[thread->list_index] != walk)
            continue;
        struct thread *member = thread;
        do {
            VECTOR_PUSH(&deadlocks->threads, member);
            member = awaited_thread(member, with_synchronizers);
        } while (member != thread);
        VECTOR_PUSH(&deadlocks->threads, NULL);
    }
}
