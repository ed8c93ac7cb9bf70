/* The boot sequence. Its order is the class library's own, which initialises a few classes against each other and
 * then builds itself in System's three phases: properties and streams, the module system, the system class loader. */
#include "merapi/runtime/boot.h"

#include <unistd.h>

#include "merapi/base/log.h"
#include "merapi/base/os.h"
#include "merapi/base/text.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "merapi/classes/objects.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/runtime/signals.h"
#include "merapi/runtime/stack_trace.h"

static _Atomic(struct loader *) system_loader;

struct loader *boot_system_loader(void) {
    /* Acquire: pairs with the store in start_system_loader. */
    struct loader *loader = atomic_load_explicit(&system_loader, memory_order_acquire);
    return loader ? loader : boot_loader();
}

MAY_THROW static bool initialize_all(struct thread *self, const enum known_class *classes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!known_class_initialize(self, classes[i]))
            return false;
    return true;
}

MAY_THROW static bool start_first_classes(struct thread *self) {
    static const enum known_class classes[] = {KNOWN_SYSTEM, KNOWN_CLASS, KNOWN_THREAD_GROUP};
    struct class *string = known_class_initialize(self, KNOWN_STRING);
    if (!string)
        return false;
    KNOWN_VALUE(bool, class_mirror(string), STRING_COMPACT_STRINGS) = true;
    return initialize_all(self, classes, ARRAY_LENGTH(classes));
}

/* The class's initialiser stores zeros, so the values go in after it and before Unsafe copies them. */
MAY_THROW static bool set_unsafe_constants(struct thread *self) {
    struct class *constants = known_class_initialize(self, KNOWN_UNSAFE_CONSTANTS);
    if (!constants)
        return false;
    struct object *statics = class_mirror(constants);
    KNOWN_VALUE(int32_t, statics, UNSAFE_CONSTANTS_ADDRESS_SIZE) = sizeof(void *);
    KNOWN_VALUE(int32_t, statics, UNSAFE_CONSTANTS_PAGE_SIZE) = (int32_t)os_page_size();
    KNOWN_VALUE(bool, statics, UNSAFE_CONSTANTS_UNALIGNED_ACCESS) = true;
    return true;
}

MAY_THROW static bool start_system(struct thread *self) {
    static const enum known_class classes[] = {KNOWN_MODULE, KNOWN_METHOD, KNOWN_FINALIZER};
    return initialize_all(self, classes, ARRAY_LENGTH(classes)) &&
           call_method(self, known_method(METHOD_SYSTEM_INIT_PHASE_1), NULL, NULL);
}

/* In this order and on one thread, since these classes' initialisers would deadlock if two threads raced for them. */
MAY_THROW static bool start_method_handles(struct thread *self) {
    static const enum known_class classes[] = {KNOWN_METHOD_HANDLE, KNOWN_RESOLVED_METHOD_NAME, KNOWN_MEMBER_NAME,
                                               KNOWN_METHOD_HANDLE_NATIVES};
    return initialize_all(self, classes, ARRAY_LENGTH(classes));
}

MAY_THROW static bool start_module_system(struct thread *self) {
    union value status;
    const union value print_to_stderr = {.z = false};
    const union value print_stack_trace = {.z = log_enabled(LOG_EXCEPTIONS, LOG_LEVEL_DEBUG)};
    if (!call_method(self, known_method(METHOD_SYSTEM_INIT_PHASE_2), ARGUMENTS(print_to_stderr, print_stack_trace),
                     &status))
        return false;
    if (status.i != 0)
        _exit(1); /* Java has printed why. */
    return true;
}

MAY_THROW static bool start_system_loader(struct thread *self) {
    if (!call_method(self, known_method(METHOD_SYSTEM_INIT_PHASE_3), NULL, NULL))
        return false;
    struct object *loader = KNOWN_LOAD(class_mirror(known_class(KNOWN_CLASS_LOADER)), CLASS_LOADER_SYSTEM_LOADER);
    atomic_store_explicit(&system_loader, loader_of(loader), memory_order_release);
    return true;
}

static const struct boot_step {
    const char *name;
    bool (*run)(struct thread *self);
} boot_steps[] = {
    {"Initialize the first classes", start_first_classes},
    {"Set the constants of Unsafe", set_unsafe_constants},
    {"Create the main thread", java_threads_initialize},
    {"Preallocate errors", throw_initialize},
    {"Initialize the system", start_system},
    {"Start the signal dispatcher", signals_start_dispatcher},
    {"Initialize java.lang.invoke", start_method_handles},
    {"Initialize the module system", start_module_system},
    {"Create the system class loader", start_system_loader},
};

/* As printStackTrace would, but with no Java code: System.err may not exist yet. */
static void append_throwable(struct text *out, const struct object *throwable) {
    class_append_name(out, object_class(throwable));
    const struct object *message = KNOWN_LOAD(throwable, THROWABLE_DETAIL_MESSAGE);
    if (message) {
        text_append(out, ": ");
        string_append_utf8(out, message);
    }
    const struct object *backtrace = KNOWN_LOAD(throwable, THROWABLE_BACKTRACE);
    for (int32_t i = 0; backtrace && i < backtrace_depth(backtrace); i++) {
        text_append(out, "\n\tat ");
        stack_trace_append_frame(out, backtrace_frame(backtrace, i));
    }
}

static noreturn void exit_with_exception(const struct object *throwable) {
    enum { MAX_CAUSES = 16 }; /* They may form a cycle. */
    TEXT(report);
    append_throwable(&report, throwable);
    for (int i = 0; i < MAX_CAUSES; i++) {
        const struct object *cause = KNOWN_LOAD(throwable, THROWABLE_CAUSE);
        if (!cause || cause == throwable)
            break;
        text_append(&report, "\nCaused by: ");
        append_throwable(&report, cause);
        throwable = cause;
    }
    exit_during_boot("%s", text_string(&report));
}

void boot_class_library(struct thread *self) {
    for (size_t i = 0; i < ARRAY_LENGTH(boot_steps); i++) {
        int64_t start = os_nanos();
        if (!boot_steps[i].run(self))
            exit_with_exception(self->pending_exception);
        log_info(LOG_STARTUPTIME, "%s, %.7f secs", boot_steps[i].name,
                 (double)(os_nanos() - start) / (double)NANOS_PER_SECOND);
    }
}
