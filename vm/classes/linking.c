/* Linking (JVMS 5.4) and initialisation (JVMS 5.5).
 *
 * Linking has no owner: it can be repeated, so every thread that needs it does it. Initialisation belongs to the thread
 * that moves the state from CLASS_LINKED to CLASS_INITIALIZING. Others wait on one condition that all classes share. */
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/classes/objects.h"
#include "merapi/classfile/verifier.h"
#include "vm/classes/dispatch.h"
#include "vm/classes/loader.h"
#include "vm/classes/messages.h"
#include "vm/classes/mirror.h"

static struct lock outcome_lock = LOCK_INITIALIZER(LOCK_RANK_LEAF);
static struct condition outcome_known = CONDITION_INITIALIZER;

static enum class_state state_of(const struct class *class) {
    /* Acquire: pairs with the stores that end linking and initialisation. */
    return atomic_load_explicit(&class->state, memory_order_acquire);
}

static bool advance(struct class *class, enum class_state from, enum class_state to) {
    return atomic_compare_exchange_strong(&class->state, &from, to);
}

bool class_link(struct thread *self, struct class *class) {
    if (state_of(class) != CLASS_LOADED)
        return true;
    if (!check_recursion_depth(self) || (class->super && !class_link(self, class->super)))
        return false;
    for (int i = 0; i < class->interface_count; i++)
        if (!class_link(self, class->interfaces[i]))
            return false;
    bool is_trusted = class->record->is_from_image && !flags.bytecode_verification_local;
    if (!(is_trusted || verify_class(self, class)) || !dispatch_tables_link(self, class))
        return false;
    advance(class, CLASS_LOADED, CLASS_LINKED);
    return true;
}

static MAY_COLLECT void await_outcome(struct thread *self, const struct class *class) {
    thread_become_safe(self, THREAD_BLOCKED);
    lock_acquire(&outcome_lock);
    while (state_of(class) == CLASS_INITIALIZING)
        condition_wait(&outcome_known, &outcome_lock);
    lock_release(&outcome_lock);
    thread_become_running(self);
}

static void announce_outcome(struct class *class, enum class_state outcome) {
    LOCK_SCOPE(&outcome_lock);
    atomic_store_explicit(&class->initializing_thread, NULL, memory_order_relaxed);
    atomic_store_explicit(&class->state, outcome, memory_order_release);
    condition_broadcast(&outcome_known);
}

static bool has_default_methods(const struct class *interface) {
    for (int i = 0; i < interface->method_count; i++) {
        const struct method *method = &interface->methods[i];
        if (!(method->access & (ACC_ABSTRACT | ACC_STATIC)) && method->name != SYMBOL(CLINIT))
            return true;
    }
    return false;
}

static bool needs_initializing(const struct class *interface) {
    return !class_is_initialized(interface) && has_default_methods(interface);
}

static bool has_interface_to_initialize(const struct class *class) {
    for (const struct itable_entry *entry = class->itable; entry->interface; entry++)
        if (needs_initializing(entry->interface))
            return true;
    return false;
}

/* Each interface comes after its own superinterfaces. */
static MAY_THROW bool initialize_interfaces(struct thread *self, const struct class *class) {
    if (!has_interface_to_initialize(class))
        return true;
    if (!check_recursion_depth(self))
        return false;
    for (int i = 0; i < class->interface_count; i++) {
        struct class *interface = class->interfaces[i];
        if (!initialize_interfaces(self, interface))
            return false;
        if (needs_initializing(interface) && !class_initialize(self, interface))
            return false;
    }
    return true;
}

static MAY_THROW bool initialize_supertypes(struct thread *self, const struct class *class) {
    if (class_is_interface(class) || !class->super)
        return true;
    return check_recursion_depth(self) && class_initialize(self, class->super) && initialize_interfaces(self, class);
}

static MAY_THROW bool run_initializer(struct thread *self, const struct class *class) {
    struct method *initializer = class_find_method(class, SYMBOL(CLINIT), SYMBOL(VOID_DESCRIPTOR));
    log_info(LOG_CLASS_INIT, "Initializing '%s'%s", class->name->text, initializer ? "" : "(no method)");
    return !initializer || call_method(self, initializer, NULL, NULL);
}

static void append_thread_name(struct text *out, const struct thread *thread) {
    struct object *name = thread->current_thread ? KNOWN_LOAD(thread->current_thread, THREAD_NAME) : NULL;
    text_append(out, " [in thread \"");
    if (name)
        string_append_utf8(out, name);
    text_append(out, "\"]");
}

/* Keeps an error that describes the pending exception and has its stack trace, as the cause of later failures. */
static MAY_COLLECT void keep_failure(struct thread *self, struct class *class) {
    HANDLE_SCOPE(self);
    struct handle thrown = handle_new(self, exception_take(self));
    TEXT(summary);
    throwable_append_summary(&summary, handle_get(thrown));
    append_thread_name(&summary, self);
    throw_new(self, KNOWN_EXCEPTION_IN_INITIALIZER_ERROR, "Exception %s", text_string(&summary));
    struct object *error = exception_take(self);
    struct object *original = handle_get(thrown);
    if (object_class(error) == known_classes[KNOWN_EXCEPTION_IN_INITIALIZER_ERROR]) {
        KNOWN_STORE(self, error, THROWABLE_BACKTRACE, KNOWN_LOAD(original, THROWABLE_BACKTRACE));
        KNOWN_STORE(self, error, THROWABLE_STACK_TRACE, KNOWN_LOAD(original, THROWABLE_STACK_TRACE));
        KNOWN_VALUE(int32_t, error, THROWABLE_DEPTH) = KNOWN_VALUE(int32_t, original, THROWABLE_DEPTH);
    } else { /* There was no stack or memory to make it with. */
        error = original;
    }
    class->record->initialization_error = class_add_root(class, error);
    self->pending_exception = original;
}

static MAY_THROW bool initialize_as_owner(struct thread *self, struct class *class) {
    atomic_store_explicit(&class->initializing_thread, self, memory_order_relaxed);
    if (mirror_set_constants(self, class) && initialize_supertypes(self, class) && run_initializer(self, class)) {
        announce_outcome(class, CLASS_INITIALIZED);
        return true;
    }
    keep_failure(self, class);
    announce_outcome(class, CLASS_ERRONEOUS);
    if (!exception_is(self, KNOWN_ERROR))
        throw_wrapping(self, KNOWN_EXCEPTION_IN_INITIALIZER_ERROR, NULL);
    return false;
}

static MAY_COLLECT void throw_erroneous(struct thread *self, const struct class *class) {
    TEXT(name);
    class_append_name(&name, class);
    self->pending_exception = *class->record->initialization_error;
    throw_wrapping(self, KNOWN_NO_CLASS_DEF_FOUND_ERROR, "Could not initialize class %s", text_string(&name));
}

bool class_initialize(struct thread *self, struct class *class) {
    if (class_is_initialized(class) || atomic_load_explicit(&class->initializing_thread, memory_order_relaxed) == self)
        return true;
    if (!class_link(self, class))
        return false;
    if (advance(class, CLASS_LINKED, CLASS_INITIALIZING))
        return initialize_as_owner(self, class);
    if (state_of(class) == CLASS_INITIALIZING)
        await_outcome(self, class);
    if (class_is_initialized(class))
        return true;
    throw_erroneous(self, class);
    return false;
}
