#include "merapi/runtime/thread_dump.h"

#include <inttypes.h>
#include <time.h>

#include "merapi/base/flags.h"
#include "merapi/base/options.h"
#include "merapi/base/os.h"
#include "merapi/base/text.h"
#include "merapi/classes/objects.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/runtime/thread_snapshot.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"

struct status_words {
    enum thread_status status;
    const char *activity;
    const char *state;
};

static const struct status_words *words_for(uint32_t status) {
    static const struct status_words table[] = {
        {STATUS_RUNNABLE, "runnable", "RUNNABLE"},
        {STATUS_SLEEPING, "waiting on condition", "TIMED_WAITING (sleeping)"},
        {STATUS_WAITING, "in Object.wait()", "WAITING (on object monitor)"},
        {STATUS_WAITING_TIMED, "in Object.wait()", "TIMED_WAITING (on object monitor)"},
        {STATUS_PARKED, "waiting on condition", "WAITING (parking)"},
        {STATUS_PARKED_TIMED, "waiting on condition", "TIMED_WAITING (parking)"},
        {STATUS_BLOCKED, "waiting for monitor entry", "BLOCKED (on object monitor)"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(table); i++) {
        if (table[i].status == status)
            return &table[i];
    }
    UNREACHABLE();
}

static void append_name(struct text *out, const struct object *thread) {
    text_append_char(out, '"');
    string_append_utf8(out, KNOWN_LOAD(thread, THREAD_NAME));
    text_append_char(out, '"');
}

static void append_heading(struct text *out, const struct thread *thread) {
    const struct object *object = thread->carrier_thread;
    const struct status_words *words = words_for(thread->status);
    append_name(out, object);
    text_printf(out, " #%" PRId64 " [%d] %sprio=%d os_prio=0 cpu=%.2fms tid=0x%016" PRIxPTR " nid=%d %s\n",
                java_thread_id(object), thread->os_id, java_thread_is_daemon(object) ? "daemon " : "",
                KNOWN_VALUE(int32_t, KNOWN_LOAD(object, THREAD_HOLDER), FIELD_HOLDER_PRIORITY),
                (double)thread_cpu_nanos(thread, true) / NANOS_PER_MILLI, (uintptr_t)thread, thread->os_id,
                words->activity);
    text_printf(out, "   java.lang.Thread.State: %s\n", words->state);
}

static void append_lock(struct text *out, const char *verb, const struct object *object) {
    text_printf(out, "\t- %s <0x%016" PRIxPTR "> (a ", verb, (uintptr_t)object);
    class_append_name(out, object_class(object));
    if (object_class(object)->kind == CLASS_MIRROR) {
        text_append(out, " for ");
        class_append_name(out, mirror_class(object));
    }
    text_append(out, ")\n");
}

static void append_stack(struct thread *self, struct text *out, struct thread *thread) {
    static const char *const verbs[] = {
        [BLOCKER_PARK] = "parking to wait for ", [BLOCKER_LOCK] = "waiting to lock", [BLOCKER_WAIT] = "waiting on"};
    HANDLE_SCOPE(self);
    CLEANUP(thread_snapshot_free) struct thread_snapshot snapshot = {0};
    int32_t limit = flags.max_java_stack_trace_depth;
    thread_snapshot_take(self, &snapshot, thread, limit > 0 ? limit : -1, true);
    size_t next = 0;
    for (size_t depth = 0; depth < snapshot.trace.frames.count; depth++) {
        text_append(out, "\tat ");
        stack_trace_append_frame(out, snapshot.trace.frames.items[depth]);
        text_append_char(out, '\n');
        if (depth == 0 && handle_get(snapshot.blocker))
            append_lock(out, verbs[snapshot.blocker_kind], handle_get(snapshot.blocker));
        for (; next < snapshot.monitors.count && snapshot.monitors.items[next].depth == (int32_t)depth; next++)
            append_lock(out, "locked", handle_get(snapshot.monitors.items[next].object));
    }
    for (; next < snapshot.monitors.count; next++)
        append_lock(out, "JNI locked", handle_get(snapshot.monitors.items[next].object));
}

/* The cycle ends in a NULL. */
static void append_deadlock(struct thread *self, struct text *out, struct thread *const *cycle) {
    text_append(out, "\nFound one Java-level deadlock:\n=============================\n");
    for (struct thread *const *member = cycle; *member; member++) {
        append_name(out, (*member)->carrier_thread);
        text_printf(out, ":\n  waiting %s,\n  which is held by ",
                    (*member)->status == STATUS_BLOCKED ? "to lock monitor" : "for ownable synchronizer");
        append_name(out, thread_blocker_owner(*member));
        text_append(out, "\n\n");
    }
    text_append(out, "Java stack information for the threads listed above:\n"
                     "===================================================\n");
    for (struct thread *const *member = cycle; *member; member++) {
        append_name(out, (*member)->carrier_thread);
        text_append(out, ":\n");
        append_stack(self, out, *member);
    }
}

static void append_deadlocks(struct thread *self, struct text *out) {
    struct deadlocks deadlocks = {0};
    deadlocks_find(&deadlocks, true);
    size_t count = 0;
    for (size_t i = 0; i < deadlocks.threads.count; i++) {
        if (i == 0 || !deadlocks.threads.items[i - 1]) {
            append_deadlock(self, out, &deadlocks.threads.items[i]);
            count++;
        }
    }
    if (count > 0)
        text_printf(out, "\nFound %zu deadlock%s.\n\n", count, count > 1 ? "s" : "");
    VECTOR_FREE(&deadlocks.threads);
}

static void append_title(struct text *out) {
    char date[32];
    struct tm local;
    time_t now = time(NULL);
    if (strftime(date, sizeof date, "%F %T", localtime_r(&now, &local)) > 0)
        text_printf(out, "%s\n", date);
    text_printf(out, "Full thread dump %s (%s %s):\n\n", options_get_property("java.vm.name"),
                options_get_property("java.vm.version"), options_get_property("java.vm.info"));
}

void thread_dump_append(struct thread *self, struct text *out) {
    append_title(out);
    safepoint_begin(self, "PrintThreads");
    AUTO_FREE struct thread **threads = java_threads_in_order();
    for (size_t i = 0; threads[i]; i++) {
        append_heading(out, threads[i]);
        append_stack(self, out, threads[i]);
        text_append_char(out, '\n');
    }
    append_deadlocks(self, out);
    safepoint_end(self);
}
