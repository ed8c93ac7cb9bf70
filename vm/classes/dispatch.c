#include "vm/classes/dispatch.h"

#include "merapi/base/arena.h"
#include "merapi/base/lock.h"
#include "merapi/classes/resolution.h"
#include "vm/classes/constraints.h"
#include "vm/classes/messages.h"

static struct lock itable_lock = LOCK_INITIALIZER(LOCK_RANK_CLASS_HIERARCHY);

static bool is_virtual(const struct method *method) {
    return method && !(method->access & (ACC_STATIC | ACC_PRIVATE)) && method->name->text[0] != '<';
}

static bool is_package_private(const struct method *method) {
    return !(method->access & (ACC_PUBLIC | ACC_PROTECTED));
}

static struct method *find_virtual(const struct class *class, const struct method *like) {
    struct method *method = class_find_method(class, like->name, like->descriptor);
    return is_virtual(method) ? method : NULL;
}

/* The nearest method in the slot's history that a method of `class` overrides directly. Overriding any one of them
 * is enough, since each overrides the one that the slot was made for. */
static const struct method *overridden_in_slot(const struct class *class, uint32_t slot) {
    for (const struct class *super = class->super; super && slot < super->vtable_length; super = super->super) {
        const struct method *method = super->vtable[slot];
        if (!is_package_private(method) || classes_share_package(class, method->holder))
            return method;
    }
    return NULL;
}

/* For [vtable.slot]: whatever takes over the slot later must override `method` too. */
static bool can_own_slot(const struct class *class, const struct method *method, uint32_t slot) {
    const struct method *previous = class->super->vtable[slot];
    return !is_package_private(method) || (is_package_private(previous) && previous->table_index == (int32_t)slot &&
                                           classes_share_package(class, previous->holder));
}

static MAY_THROW bool inherit_slots(struct thread *self, struct class *class, method_list *slots) {
    for (uint32_t slot = 0; slot < class->super->vtable_length; slot++) {
        struct method *inherited = class->super->vtable[slot];
        struct method *own = find_virtual(class, inherited);
        const struct method *overridden = own ? overridden_in_slot(class, slot) : NULL;
        VECTOR_PUSH(slots, overridden ? own : inherited);
        if (!overridden)
            continue;
        if (overridden->access & ACC_FINAL) {
            throw_message(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR, "class %C overrides final method %C.%s%s", class,
                          overridden->holder, own->name->text, own->descriptor->text);
            return false;
        }
        if (own->table_index == METHOD_NO_INDEX && can_own_slot(class, own, slot))
            own->table_index = (int32_t)slot;
    }
    return true;
}

bool vtable_plan(struct thread *self, struct class *class, method_list *slots) {
    if (class->super && !inherit_slots(self, class, slots))
        return false;
    int32_t interface_index = 0;
    for (int i = 0; i < class->method_count; i++) {
        struct method *method = &class->methods[i];
        if (!is_virtual(method))
            continue;
        if (class_is_interface(class)) {
            method->table_index = interface_index++;
        } else if (method->table_index == METHOD_NO_INDEX && !(class->access & ACC_FINAL)) {
            /* A final method gets a slot too, which is how an attempt to override it is noticed. */
            method->table_index = (int32_t)slots->count;
            VECTOR_PUSH(slots, method);
        }
    }
    class->vtable_length = class_is_interface(class) ? 0 : (uint32_t)slots->count;
    return true;
}

static void add_if_most_specific(method_list *methods, struct method *candidate) {
    size_t kept = 0;
    for (size_t i = 0; i < methods->count; i++)
        if (class_is_subtype(methods->items[i]->holder, candidate->holder))
            return;
    for (size_t i = 0; i < methods->count; i++)
        if (!class_is_subtype(candidate->holder, methods->items[i]->holder))
            methods->items[kept++] = methods->items[i];
    methods->count = kept;
    VECTOR_PUSH(methods, candidate);
}

static method_list maximally_specific_methods(const struct class *class, const struct method *like) {
    method_list methods = {0};
    for (const struct itable_entry *entry = class->itable; entry->interface; entry++) {
        struct method *candidate = find_virtual(entry->interface, like);
        if (candidate)
            add_if_most_specific(&methods, candidate);
    }
    return methods;
}

struct method *find_interface_method(const struct class *class, const struct symbol *name,
                                     const struct symbol *descriptor, bool *is_conflict) {
    method_list methods = maximally_specific_methods(class, &(struct method){.name = name, .descriptor = descriptor});
    struct method *best = methods.count > 0 ? methods.items[0] : NULL;
    int default_count = 0;
    for (size_t i = 0; i < methods.count; i++)
        if (!(methods.items[i]->access & ACC_ABSTRACT) && default_count++ == 0)
            best = methods.items[i];
    *is_conflict = default_count > 1;
    VECTOR_FREE(&methods);
    return best;
}

/* A method that only throws, for a slot of `class`'s itable. */
static struct method *create_failure(struct class *class, struct class *holder, const struct method *like,
                                     enum method_role role) {
    struct method failure = {.entry = method_first_entry,
                             .holder = holder,
                             .name = like->name,
                             .descriptor = like->descriptor,
                             .table_index = METHOD_NO_INDEX,
                             .access = ACC_PUBLIC | ACC_ABSTRACT | ACC_SYNTHETIC,
                             .argument_slots = like->argument_slots,
                             .result_type = like->result_type,
                             .role = role};
    return arena_copy(class->arena, &failure, sizeof failure);
}

/* What is known of one interface as its itable entry is filled. */
struct itable_job {
    struct class *class;
    struct method **inherited; /* The superclass's methods for the interface, or NULL. */
    bool adds_interfaces;
};

static struct method *select_for_interface(const struct itable_job *job, struct method *declared) {
    struct class *class = job->class;
    struct method *inherited = job->inherited ? job->inherited[declared->table_index] : NULL;
    struct method *method = find_virtual(class, declared);
    for (struct class *super = class->super; super && !method && !inherited; super = super->super)
        method = find_virtual(super, declared);
    if (method)
        return method->access & ACC_PUBLIC ? method
                                           : create_failure(class, method->holder, method, METHOD_INACCESSIBLE);

    bool is_from_class = inherited && inherited->role != METHOD_CONFLICT && !class_is_interface(inherited->holder);
    if (is_from_class || (inherited && !job->adds_interfaces))
        return inherited;
    bool is_conflict = false;
    method = find_interface_method(class, declared->name, declared->descriptor, &is_conflict);
    return is_conflict ? create_failure(class, class, declared, METHOD_CONFLICT) : method;
}

/* Shares the superclass's array where nothing changes. */
static struct method **select_all(const struct itable_job *job, const struct class *interface, method_list *selected) {
    bool is_same = job->inherited != NULL;
    selected->count = 0;
    for (int i = 0; i < interface->method_count; i++) {
        struct method *declared = &interface->methods[i];
        if (declared->table_index == METHOD_NO_INDEX)
            continue;
        struct method *method = select_for_interface(job, declared);
        is_same = is_same && method == job->inherited[declared->table_index];
        VECTOR_PUSH(selected, method);
    }
    if (is_same || selected->count == 0)
        return job->inherited;
    return arena_copy(job->class->arena, selected->items, selected->count * sizeof(struct method *));
}

static void fill_itable(struct class *class) {
    LOCK_SCOPE(&itable_lock);
    const struct itable_entry *inherited = class->super->itable;
    struct itable_entry *itable = (struct itable_entry *)class->itable;
    size_t inherited_count = 0;
    while (inherited[inherited_count].interface)
        inherited_count++;
    struct itable_job job = {.class = class, .adds_interfaces = itable[inherited_count].interface != NULL};
    method_list selected = {0};
    for (size_t i = 0; itable[i].interface; i++) {
        job.inherited = i < inherited_count ? inherited[i].methods : NULL; /* By [itable.order]. */
        if (!itable[i].methods)
            itable[i].methods = select_all(&job, itable[i].interface, &selected);
    }
    VECTOR_FREE(&selected);
}

static MAY_THROW bool link_vtable(struct thread *self, struct class *class) {
    for (uint32_t slot = 0; slot < class->super->vtable_length; slot++) {
        struct method *method = class->vtable[slot];
        struct method *overridden = class->super->vtable[slot];
        if (method == overridden)
            continue;
        struct class *super = overridden->holder;
        const struct symbol *type = constraints_impose(method->descriptor, class->loader, super->loader);
        if (type) {
            throw_message(self, KNOWN_LINKAGE_ERROR,
                          "loader constraint violation for class %C: when selecting overriding method '%M' the class "
                          "loader %L of the selected method's type %C, and the class loader %L for its super type %C "
                          "have different Class objects for the type %N used in the signature (%W; %W)",
                          class, method, class->loader, class, super->loader, super, type, class, super);
            return false;
        }
        overridden->is_overridden = true;
    }
    return true;
}

static MAY_THROW bool constrain_itable_entry(struct thread *self, struct class *class,
                                             const struct itable_entry *entry) {
    struct class *interface = entry->interface;
    for (int i = 0; i < interface->method_count; i++) {
        struct method *declared = &interface->methods[i];
        if (declared->table_index == METHOD_NO_INDEX)
            continue;
        struct method *method = entry->methods[declared->table_index];
        if (method->access & ACC_ABSTRACT)
            continue;
        struct class *holder = method->holder;
        const struct symbol *type = constraints_impose(method->descriptor, interface->loader, holder->loader);
        if (type) {
            throw_message(self, KNOWN_LINKAGE_ERROR,
                          "loader constraint violation in interface itable initialization for class %C: when selecting "
                          "method '%M' the class loader %L for super interface %C, and the class loader %L of the "
                          "selected method's %K, %C have different Class objects for the type %N used in the signature "
                          "(%W; %W)",
                          class, declared, interface->loader, interface, holder->loader, holder, holder, type,
                          interface, holder);
            return false;
        }
    }
    return true;
}

bool dispatch_tables_link(struct thread *self, struct class *class) {
    if (!class->super || class_is_interface(class))
        return true;
    if (!link_vtable(self, class))
        return false;
    fill_itable(class);
    for (const struct itable_entry *entry = class->itable; entry->interface; entry++)
        if (!constrain_itable_entry(self, class, entry))
            return false;
    return true;
}

static void throw_conflict(struct thread *self, const struct class *class, const struct method *like) {
    TEXT(names);
    method_list methods = maximally_specific_methods(class, like);
    for (size_t i = 0; i < methods.count; i++)
        text_printf(&names, " %s.%s", methods.items[i]->holder->name->text, like->name->text);
    VECTOR_FREE(&methods);
    throw_new(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR, "Conflicting default methods:%s", text_string(&names));
}

void throw_selection_error(struct thread *self, struct class *receiver, struct method *selected) {
    if (selected->role == METHOD_CONFLICT)
        throw_conflict(self, selected->holder, selected);
    else if (selected->role == METHOD_INACCESSIBLE)
        throw_message(self, KNOWN_ILLEGAL_ACCESS_ERROR, "'%M'", selected);
    else if (!receiver)
        throw_message(self, KNOWN_ABSTRACT_METHOD_ERROR, "'%M'", selected);
    else
        throw_message(self, KNOWN_ABSTRACT_METHOD_ERROR,
                      "Receiver class %C does not define or inherit an implementation of the resolved method "
                      "'abstract %S' of %K %C.",
                      receiver, selected, selected->holder, selected->holder);
}

static struct method *find_instance_method(const struct class *start, const struct method *like) {
    for (const struct class *class = start; class; class = class->super) {
        struct method *method = class_find_method(class, like->name, like->descriptor);
        if (!method || method_is_static(method))
            continue;
        if (class == start || !class_is_interface(start) || method->access & ACC_PUBLIC)
            return method;
    }
    return NULL;
}

struct method *select_special_method(struct thread *self, struct class *caller, struct class *named,
                                     struct method *resolved) {
    if (resolved->name == SYMBOL(INIT))
        return resolved;
    bool is_super_call = caller && caller != named && !class_is_interface(named) && class_is_subtype(caller, named);
    struct class *start = is_super_call ? caller->super : named;
    struct method *method = find_instance_method(start, resolved);
    if (method)
        return method;
    bool is_conflict = false;
    method = find_interface_method(start, resolved->name, resolved->descriptor, &is_conflict);
    if (is_conflict) {
        throw_conflict(self, start, resolved);
        return NULL;
    }
    return method ? method : resolved;
}
