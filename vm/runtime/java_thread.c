#include "merapi/runtime/java_thread.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "merapi/base/flags.h"
#include "merapi/base/lock.h"
#include "merapi/base/log.h"
#include "merapi/base/memory.h"
#include "merapi/base/text.h"
#include "merapi/base/utf8.h"
#include "merapi/classes/calls.h"
#include "merapi/runtime/library_objects.h"
#include "merapi/threads/monitor.h"
#include "merapi/threads/waiting.h"

enum { SERVICE_PRIORITY = 9, LONGEST_PTHREAD_NAME = 15 };

static struct handle system_group;
static struct handle main_group;

static struct lock counts_lock = LOCK_INITIALIZER(LOCK_RANK_THREADS);
static struct condition user_thread_ended;
static struct java_thread_counts counts;

static struct object *holder_of(const struct object *thread) {
    return KNOWN_LOAD(thread, THREAD_HOLDER);
}

struct thread *java_thread_of(const struct object *thread) {
    return KNOWN_VALUE(struct thread * _Atomic, thread, THREAD_EETOP);
}

int64_t java_thread_id(const struct object *thread) {
    return KNOWN_VALUE(int64_t, thread, THREAD_TID);
}

bool java_thread_is_daemon(const struct object *thread) {
    return KNOWN_VALUE(bool, holder_of(thread), FIELD_HOLDER_DAEMON);
}

bool java_thread_is_virtual(const struct object *thread) {
    const struct class *virtual = known_classes[KNOWN_BASE_VIRTUAL_THREAD];
    return virtual && object_is_instance(thread, virtual);
}

bool java_thread_is_listed(const struct thread *thread) {
    return (thread->status & STATUS_BIT_ALIVE) && !java_thread_is_virtual(thread->carrier_thread);
}

/* `change` is 1 or -1. */
static void count_live(const struct object *thread, int change) {
    if (java_thread_is_virtual(thread))
        return;
    LOCK_SCOPE(&counts_lock);
    counts.started += change > 0;
    counts.live += change;
    counts.peak = MAX(counts.peak, counts.live);
    if (java_thread_is_daemon(thread))
        counts.daemons += change;
    else if (change < 0)
        condition_broadcast(&user_thread_ended);
}

struct java_thread_counts java_threads_counts(void) {
    LOCK_SCOPE(&counts_lock);
    return counts;
}

void java_threads_reset_peak(void) {
    LOCK_SCOPE(&counts_lock);
    counts.peak = counts.live;
}

void java_threads_await_last(struct thread *self) {
    int64_t own_count = java_thread_is_daemon(self->carrier_thread) ? 0 : 1;
    thread_become_blocked(self);
    lock_acquire(&counts_lock);
    while (counts.live - counts.daemons > own_count)
        condition_wait(&user_thread_ended, &counts_lock);
    lock_release(&counts_lock);
    thread_become_running(self);
}

static void bind(struct thread *thread, struct object *object) {
    thread->carrier_thread = object;
    thread->current_thread = object;
    KNOWN_VALUE(struct thread * _Atomic, object, THREAD_EETOP) = thread;
}

static void clear_alive(struct thread *thread) {
    KNOWN_VALUE(struct thread * _Atomic, thread->carrier_thread, THREAD_EETOP) = NULL;
}

static void come_alive(struct thread *thread) {
    thread_set_status(thread, STATUS_RUNNABLE);
    count_live(thread->carrier_thread, 1);
}

MAY_THROW static bool construct(struct thread *self, struct handle thread, struct handle group, const char *name) {
    struct object *string = name ? string_from_text(self, name) : NULL;
    if (name && !string)
        return false;
    const union value arguments[] = {
        {.object = handle_get(thread)}, {.object = handle_get(group)}, {.object = string}, {0}, {0}, {0},
    };
    return call_method(self, known_method(METHOD_THREAD_INIT), arguments, NULL);
}

bool java_thread_attach(struct thread *self, const char *name, struct handle group, bool is_daemon) {
    struct object *object = object_new(self, known_class(KNOWN_THREAD));
    if (!object)
        return false;
    bind(self, object); /* The constructor knows an attaching thread by its being the current one. */
    if (!construct(self, (struct handle){&self->carrier_thread}, handle_get(group) ? group : main_group, name)) {
        clear_alive(self);
        return false;
    }
    KNOWN_VALUE(bool, holder_of(self->carrier_thread), FIELD_HOLDER_DAEMON) = is_daemon;
    come_alive(self);
    return true;
}

MAY_THROW static bool create_groups(struct thread *self) {
    system_group.slot = root_table_add(heap_global_roots, library_object_new(self, KNOWN_THREAD_GROUP));
    if (!handle_get(system_group) || !call_method(self, known_method(METHOD_THREAD_GROUP_INIT_SYSTEM),
                                                  ARGUMENTS({.object = handle_get(system_group)}), NULL))
        return false;
    main_group.slot = root_table_add(heap_global_roots, library_object_new(self, KNOWN_THREAD_GROUP));
    struct object *name = handle_get(main_group) ? string_from_text(self, "main") : NULL;
    if (!name)
        return false;
    const union value arguments[] = {
        {.object = handle_get(main_group)}, {.object = handle_get(system_group)}, {.object = name}};
    return call_method(self, known_method(METHOD_THREAD_GROUP_INIT), arguments, NULL);
}

bool java_threads_initialize(struct thread *self) {
    if (!create_groups(self) || !known_class_initialize(self, KNOWN_THREAD) ||
        !known_class_initialize(self, KNOWN_FIELD_HOLDER))
        return false;
    thread_layout = (struct thread_layout){
        .holder_offset = known_offset(FIELD_THREAD_HOLDER),
        .status_offset = known_offset(FIELD_FIELD_HOLDER_THREAD_STATUS),
        .interrupted_offset = known_offset(FIELD_THREAD_INTERRUPTED),
        .scoped_value_bindings_offset = known_offset(FIELD_THREAD_SCOPED_VALUE_BINDINGS),
    };
    return java_thread_attach(self, "main", main_group, false);
}

static void report_failed_handler(struct thread *self, const struct object *exception) {
    TEXT(message);
    text_append(&message, "\nException: ");
    class_append_name(&message, object_class(exception));
    text_append(&message, " thrown from the UncaughtExceptionHandler in thread \"");
    string_append_utf8(&message, KNOWN_LOAD(self->carrier_thread, THREAD_NAME));
    text_append(&message, "\"\n");
    IGNORE_RESULT(fputs(text_string(&message), stderr));
}

MAY_COLLECT static void dispatch_uncaught(struct thread *self) {
    struct object *exception = exception_take(self);
    if (exception && !call_method(self, known_method(METHOD_THREAD_DISPATCH_UNCAUGHT),
                                  ARGUMENTS({.object = self->carrier_thread}, {.object = exception}), NULL))
        report_failed_handler(self, exception_take(self));
}

void java_thread_end(struct thread *self) {
    dispatch_uncaught(self);
    if (!call_method(self, known_method(METHOD_THREAD_EXIT), ARGUMENTS({.object = self->carrier_thread}), NULL))
        self->pending_exception = NULL; /* Nobody is left to catch it, and the thread must still end. */
    monitors_exit_all(self);

    /* Thread.join waits on the Thread until it is not alive. By then the counts must have let go of it. */
    monitor_enter(self, (struct handle){&self->carrier_thread});
    count_live(self->carrier_thread, -1);
    thread_set_status(self, STATUS_TERMINATED);
    clear_alive(self);
    monitor_notify(self, self->carrier_thread, true);
    monitor_exit(self, self->carrier_thread);
}

void java_thread_detach(struct thread *self) {
    java_thread_end(self);
    thread_detach(self);
}

void java_thread_name_pthread(struct thread *self, const struct object *name) {
    if (!self->is_spawned)
        return;
    /* On the stack: a thread's first use of the C heap costs more than all the rest of its start. */
    char text[LONGEST_PTHREAD_NAME + 3]; /* A unit takes up to three bytes. */
    size_t length = 0;
    for (int32_t i = 0; i < string_length(name) && length < LONGEST_PTHREAD_NAME; i++) {
        uint16_t unit = string_char_at(name, i);
        length += utf8_from_utf16(&unit, 1, text + length);
    }
    text[MIN(length, (size_t)LONGEST_PTHREAD_NAME)] = '\0';
    pthread_setname_np(self->pthread, text);
}

MAY_COLLECT static void run_thread(struct thread *self) {
    java_thread_name_pthread(self, KNOWN_LOAD(self->carrier_thread, THREAD_NAME));
    if (self->service)
        self->service(self);
    else
        IGNORE_RESULT(
            call_virtual(self, known_method(METHOD_THREAD_RUN), ARGUMENTS({.object = self->carrier_thread}), NULL));
    java_thread_detach(self);
}

static size_t stack_size_of(const struct object *thread) {
    int64_t asked = KNOWN_VALUE(int64_t, holder_of(thread), FIELD_HOLDER_STACK_SIZE);
    if (asked > 0)
        return asked;
    return flags.thread_stack_size > 0 ? flags.thread_stack_size * KB : MB;
}

MAY_COLLECT static void undo_start(struct thread *self, struct thread *thread) {
    count_live(thread->carrier_thread, -1);
    thread_set_status(thread, STATUS_NEW);
    clear_alive(thread);
    thread_discard(self, thread);
}

/* The Thread is alive before its pthread exists, so the starter has nothing to wait for. Returns an errno, or 0. */
MAY_COLLECT static int spawn(struct thread *self, struct handle object, void (*service)(struct thread *self)) {
    struct thread *thread = thread_create(self);
    if (!thread)
        return ENOMEM;
    thread->service = service;
    bind(thread, handle_get(object));
    come_alive(thread);
    int error = thread_spawn(self, thread, stack_size_of(handle_get(object)), run_thread);
    if (error)
        undo_start(self, thread);
    return error;
}

MAY_THROW static bool start(struct thread *self, struct handle object, void (*service)(struct thread *self)) {
    int error = spawn(self, object, service);
    if (!error)
        return true;
    TEXT(name);
    string_append_utf8(&name, KNOWN_LOAD(handle_get(object), THREAD_NAME));
    log_warning(LOG_OS_THREAD, "Failed to start the native thread for java.lang.Thread \"%s\": %s", text_string(&name),
                strerror(error));
    throw_new(self, KNOWN_OUT_OF_MEMORY_ERROR,
              "unable to create native thread: possibly out of memory or process/resource limits reached");
    return false;
}

bool java_thread_start(struct thread *self, struct handle thread) {
    if (!java_thread_of(handle_get(thread)))
        return start(self, thread, NULL);
    throw_plain(self, KNOWN_ILLEGAL_THREAD_STATE_EXCEPTION);
    return false;
}

bool java_thread_start_service(struct thread *self, const char *name, void (*run)(struct thread *self)) {
    HANDLE_SCOPE(self);
    struct handle thread = handle_new(self, object_new(self, known_class(KNOWN_THREAD)));
    if (!handle_get(thread) || !construct(self, thread, system_group, name))
        return false;
    struct object *holder = holder_of(handle_get(thread));
    KNOWN_VALUE(bool, holder, FIELD_HOLDER_DAEMON) = true;
    KNOWN_VALUE(int32_t, holder, FIELD_HOLDER_PRIORITY) = SERVICE_PRIORITY;
    return start(self, thread, run);
}

static int compare_ids(const void *first, const void *second) {
    int64_t left = java_thread_id((*(struct thread *const *)first)->carrier_thread);
    int64_t right = java_thread_id((*(struct thread *const *)second)->carrier_thread);
    return (left > right) - (left < right);
}

struct thread **java_threads_in_order(void) {
    struct thread **threads = memory_allocate_zeroed((threads_count() + 1) * sizeof(struct thread *));
    size_t count = 0;
    for (size_t i = 0; i < threads_count(); i++) {
        if (threads_at(i)->status & STATUS_BIT_ALIVE)
            threads[count++] = threads_at(i);
    }
    qsort(threads, count, sizeof(struct thread *), compare_ids);
    return threads;
}

struct object *java_threads_list(struct thread *self) {
    HANDLE_SCOPE(self);
    struct object **found = self->handle_top;
    threads_lock(self);
    AUTO_FREE struct thread **threads = java_threads_in_order();
    for (size_t i = 0; threads[i]; i++) {
        if (java_thread_is_listed(threads[i]))
            handle_new(self, threads[i]->carrier_thread);
    }
    threads_unlock();
    return array_of_handles(self, known_class(KNOWN_THREAD), found, self->handle_top - found);
}
