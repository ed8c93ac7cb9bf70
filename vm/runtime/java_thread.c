#include "merapi/runtime/java_thread.h"

#include "merapi/base/flags.h"
#include "merapi/base/lock.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/objects.h"
#include "merapi/threads/monitor.h"
#include "merapi/threads/waiting.h"

static struct lock counts_lock = LOCK_INITIALIZER(LOCK_RANK_LEAF);
static struct condition thread_ended;
static struct java_thread_counts counts;
static struct handle system_group;
static struct handle main_group;

struct thread *java_thread_of(const struct object *thread) {
    return KNOWN_VALUE(struct thread *volatile, thread, THREAD_EETOP);
}

int64_t java_thread_id(const struct object *thread) {
    return KNOWN_VALUE(int64_t, thread, THREAD_TID);
}

bool java_thread_is_daemon(const struct object *thread) {
    struct object *holder = KNOWN_LOAD(thread, THREAD_HOLDER);
    return !holder || KNOWN_VALUE(bool, holder, FIELD_HOLDER_DAEMON);
}

bool java_thread_is_virtual(const struct object *thread) {
    const struct class *virtual = known_classes[KNOWN_BASE_VIRTUAL_THREAD];
    return virtual && object_is_instance(thread, virtual);
}

static void count_thread(const struct object *thread, int change) {
    if (java_thread_is_virtual(thread))
        return;
    LOCK_SCOPE(&counts_lock);
    counts.started += change > 0;
    counts.live += change;
    counts.daemons += java_thread_is_daemon(thread) ? change : 0;
    counts.peak = MAX(counts.peak, counts.live);
    condition_broadcast(&thread_ended);
}

static void bind(struct thread *thread, struct object *object) {
    thread->current_thread = object;
    thread->carrier_thread = object;
    KNOWN_VALUE(struct thread *volatile, object, THREAD_EETOP) = thread;
}

MAY_THROW static bool construct(struct thread *self, struct handle thread, const char *name, struct handle group,
                                bool is_daemon) {
    struct object *text = name ? string_from_text(self, name) : NULL;
    if (name && !text)
        return false;
    if (!call_method(self, known_method(name ? METHOD_THREAD_NAMED_INIT : METHOD_THREAD_UNNAMED_INIT),
                     ARGUMENTS({.object = handle_get(thread)}, {.object = handle_get(group)}, {.object = text}), NULL))
        return false;
    KNOWN_VALUE(bool, KNOWN_LOAD(handle_get(thread), THREAD_HOLDER), FIELD_HOLDER_DAEMON) = is_daemon;
    return true;
}

bool java_thread_attach(struct thread *self, const char *name, struct handle group, bool is_daemon) {
    struct object *object = object_new(self, known_class(KNOWN_THREAD));
    if (!object)
        return false;
    bind(self, object);
    if (!construct(self, (struct handle){&self->carrier_thread}, name, handle_get(group) ? group : main_group,
                   is_daemon))
        return false;
    thread_set_status(self, STATUS_RUNNABLE);
    count_thread(self->carrier_thread, 1);
    return true;
}

MAY_THROW static bool new_group(struct thread *self, struct handle *group) {
    struct object *object = object_new(self, known_class(KNOWN_THREAD_GROUP));
    if (object)
        group->slot = root_table_add(heap_global_roots, object);
    return object;
}

bool java_threads_initialize(struct thread *self) {
    if (!known_class_initialize(self, KNOWN_THREAD_GROUP) || !new_group(self, &system_group) ||
        !new_group(self, &main_group) ||
        !call_method(self, known_method(METHOD_THREAD_GROUP_SYSTEM_INIT),
                     ARGUMENTS({.object = handle_get(system_group)}), NULL))
        return false;
    struct object *name = string_from_text(self, "main");
    if (!name || !call_method(self, known_method(METHOD_THREAD_GROUP_INIT),
                              ARGUMENTS({.object = handle_get(main_group)}, {.object = handle_get(system_group)},
                                        {.object = name}),
                              NULL))
        return false;
    if (!known_class_initialize(self, KNOWN_THREAD) || !known_class_load(self, KNOWN_FIELD_HOLDER))
        return false;
    thread_layout = (struct thread_layout){
        known_offset(FIELD_THREAD_HOLDER), known_offset(FIELD_FIELD_HOLDER_THREAD_STATUS),
        known_offset(FIELD_THREAD_INTERRUPTED), known_offset(FIELD_THREAD_SCOPED_VALUE_BINDINGS)};
    return java_thread_attach(self, "main", main_group, false);
}

void java_thread_detach(struct thread *self) {
    struct handle thread = {&self->carrier_thread};
    struct object *uncaught = exception_take(self);
    if (uncaught)
        IGNORE_RESULT(call_virtual(self, known_method(METHOD_THREAD_DISPATCH_UNCAUGHT),
                                   ARGUMENTS({.object = handle_get(thread)}, {.object = uncaught}), NULL));
    exception_take(self);
    IGNORE_RESULT(call_method(self, known_method(METHOD_THREAD_EXIT), ARGUMENTS({.object = handle_get(thread)}), NULL));
    exception_take(self);
    monitors_exit_all(self);
    monitor_enter(self, thread);
    thread_set_status(self, STATUS_TERMINATED);
    count_thread(handle_get(thread), -1);
    KNOWN_VALUE(struct thread *volatile, handle_get(thread), THREAD_EETOP) = NULL;
    monitor_notify(self, handle_get(thread), true);
    monitor_exit(self, handle_get(thread));
    thread_detach(self);
}

static void run_java(struct thread *self) {
    IGNORE_RESULT(
        call_virtual(self, known_method(METHOD_THREAD_RUN), ARGUMENTS({.object = self->carrier_thread}), NULL));
    java_thread_detach(self);
}

MAY_THROW static bool start(struct thread *self, struct handle object, void (*run)(struct thread *self)) {
    int64_t size = KNOWN_VALUE(int64_t, KNOWN_LOAD(handle_get(object), THREAD_HOLDER), FIELD_HOLDER_STACK_SIZE);
    struct thread *thread = thread_create(self);
    if (thread) {
        bind(thread, handle_get(object));
        thread_set_status(thread, STATUS_RUNNABLE);
        count_thread(handle_get(object), 1);
        if (thread_spawn(self, thread, size > 0 ? (size_t)size : (size_t)flags.thread_stack_size * KB, run) == 0)
            return true;
        count_thread(handle_get(object), -1);
        thread_set_status(thread, STATUS_NEW);
        KNOWN_VALUE(struct thread *volatile, handle_get(object), THREAD_EETOP) = NULL;
        thread_discard(self, thread);
    }
    throw_new(self, KNOWN_OUT_OF_MEMORY_ERROR,
              "unable to create native thread: possibly out of memory or process/resource limits reached");
    return false;
}

bool java_thread_start(struct thread *self, struct handle thread) {
    return start(self, thread, run_java);
}

bool java_thread_start_service(struct thread *self, const char *name, void (*run)(struct thread *self)) {
    HANDLE_SCOPE(self);
    struct handle thread = handle_new(self, object_new(self, known_class(KNOWN_THREAD)));
    return handle_get(thread) && construct(self, thread, name, system_group, true) && start(self, thread, run);
}

struct object *java_threads_list(struct thread *self) {
    HANDLE_SCOPE(self);
    struct object **first = self->handle_top;
    threads_lock(self);
    for (size_t i = 0; i < threads_count(); i++) {
        struct object *thread = threads_at(i)->carrier_thread;
        if (thread && java_thread_of(thread) && KNOWN_LOAD(thread, THREAD_HOLDER) && !java_thread_is_virtual(thread))
            handle_new(self, thread);
    }
    threads_unlock();
    int32_t count = (int32_t)(self->handle_top - first);
    struct object *array = array_new_of(self, known_class(KNOWN_THREAD), count);
    for (int32_t i = 0; array && i < count; i++)
        array_store(self, array, i, first[i]);
    return array;
}

void java_threads_await_last(struct thread *self) {
    int64_t own = !java_thread_is_daemon(self->carrier_thread);
    thread_become_blocked(self);
    lock_acquire(&counts_lock);
    while (counts.live - counts.daemons > own)
        condition_wait(&thread_ended, &counts_lock);
    lock_release(&counts_lock);
    thread_become_running(self);
}

struct java_thread_counts java_threads_counts(void) {
    LOCK_SCOPE(&counts_lock);
    return counts;
}

void java_threads_reset_peak(void) {
    LOCK_SCOPE(&counts_lock);
    counts.peak = counts.live;
}
