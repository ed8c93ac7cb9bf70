#include "vm/classes/access.h"

#include "merapi/base/arena.h"
#include "vm/classes/loader.h"
#include "vm/classes/messages.h"

bool classes_share_package(const struct class *first, const struct class *second) {
    return first->package == second->package;
}

/* An array has the package and the public flag of its element. */
bool class_is_accessible(const struct class *accessor, const struct class *class) {
    if (classes_share_package(accessor, class))
        return true;
    const struct module *module = class_module(accessor);
    return class->access & ACC_PUBLIC && module_reads(module, class_module(class)) &&
           package_is_exported_to(class->package, module);
}

static void throw_module_denial(struct thread *self, const char *prefix, const struct class *accessor,
                                const struct class *class) {
    const struct module *from = class_module(accessor);
    const struct module *to = class_module(class);
    TEXT(reason);
    if (module_reads(from, to))
        message_append(&reason, "%U does not export %N to %U", to, class->package->name, from);
    else
        message_append(&reason, "%U does not read %U", from, to);
    throw_message(self, KNOWN_ILLEGAL_ACCESS_ERROR, "%sclass %C (in %U) cannot access class %C (in %U) because %s",
                  prefix, accessor, from, class, to, text_string(&reason));
}

bool check_class_access(struct thread *self, const struct class *accessor, const struct class *class) {
    while (class->component)
        class = class->component;
    if (class->kind == CLASS_PRIMITIVE || class_is_accessible(accessor, class))
        return true;
    if (class->access & ACC_PUBLIC)
        throw_module_denial(self, "", accessor, class);
    else
        throw_message(self, KNOWN_ILLEGAL_ACCESS_ERROR, "failed to access class %C from class %C (%P)", class, accessor,
                      class, accessor);
    return false;
}

/* For NestMembers and PermittedSubclasses. */
static bool lists_class(const struct class *owner, struct attribute list, const struct class *class) {
    for (size_t i = 0; list.bytes && i < read_u2(list.bytes); i++)
        if (pool_class_name(owner->pool, read_u2(list.bytes + 2 + 2 * i)) == class->name)
            return true;
    return false;
}

static void note_nest_error(struct class *class, const struct text *error) {
    class->record->nest_error = arena_copy(class->arena, error->bytes, error->length + 1);
}

/* A class whose claim to a nest does not hold is its own host. Only a VirtualMachineError is passed on. */
static MAY_THROW struct class *find_nest_host(struct thread *self, struct class *class, uint16_t host_index) {
    TEXT(error);
    struct class *host = resolve_class(self, class->pool, host_index);
    if (!host) {
        if (exception_is(self, KNOWN_VIRTUAL_MACHINE_ERROR))
            return NULL;
        message_append(&error, "Nest host resolution of %C with host %s failed: ", class,
                       pool_class_name(class->pool, host_index)->text);
        throwable_append_summary(&error, exception_take(self));
    } else if (classes_share_package(class, host) &&
               lists_class(host, attribute_find(host->pool, host->attributes, "NestMembers"), class)) {
        return host;
    } else {
        message_append(&error, "Type %C (loader: %L) is not a nest member of type %C (loader: %L): %s", class,
                       class->loader, host, host->loader,
                       classes_share_package(class, host) ? "current type is not listed as a nest member"
                                                          : "types are in different packages");
    }
    note_nest_error(class, &error);
    return class;
}

struct class *class_nest_host(struct thread *self, struct class *class) {
    struct class *host = class->nest_host;
    if (host)
        return host;
    struct attribute named = attribute_find(class->pool, class->attributes, "NestHost");
    host = named.bytes ? find_nest_host(self, class, read_u2(named.bytes)) : class;
    struct class *earlier = NULL;
    return !host || atomic_compare_exchange_strong(&class->nest_host, &earlier, host) ? host : earlier;
}

static bool may_use_protected(const struct member_request *request, const struct class *holder, uint16_t access) {
    if (!class_is_subtype(request->accessor, holder))
        return false;
    return access & ACC_STATIC || class_is_subtype(request->accessor, request->class) ||
           class_is_subtype(request->class, request->accessor);
}

/* False may also mean that an exception is pending. */
static MAY_THROW bool member_is_accessible(struct thread *self, const struct member_request *request,
                                           struct class *holder, uint16_t access) {
    struct class *accessor = request->accessor;
    if (access & ACC_PUBLIC || accessor == holder)
        return true;
    if (access & ACC_PRIVATE) {
        struct class *host = class_nest_host(self, accessor);
        return host && host == class_nest_host(self, holder);
    }
    return classes_share_package(accessor, holder) ||
           (access & ACC_PROTECTED && may_use_protected(request, holder, access));
}

static void throw_member_denial(struct thread *self, const struct class *accessor, const struct class *holder,
                                uint16_t access, const struct text *member) {
    if (self->pending_exception)
        return;
    TEXT(message);
    message_append(&message, "class %C tried to access %s%s%s%s (%P)", accessor,
                   access & ACC_ABSTRACT ? "abstract " : "", access & ACC_PROTECTED ? "protected " : "",
                   access & ACC_PRIVATE ? "private " : "", text_string(member), accessor, holder);
    const char *first = accessor->record->nest_error;
    const char *second = holder->record->nest_error;
    if (access & ACC_PRIVATE && (first || second))
        text_printf(&message, ", (%s%s%s)", first ? first : "", first && second ? ", " : "", second ? second : "");
    throw_new(self, KNOWN_ILLEGAL_ACCESS_ERROR, "%s", text_string(&message));
}

bool check_field_access(struct thread *self, const struct member_request *request, const struct field *field) {
    if (member_is_accessible(self, request, field->holder, field->access))
        return true;
    TEXT(member);
    message_append(&member, "field %C.%s", field->holder, field->name->text);
    throw_member_denial(self, request->accessor, field->holder, field->access, &member);
    return false;
}

bool check_method_access(struct thread *self, const struct member_request *request, const struct method *method) {
    if (class_is_array(request->class) && symbol_is(method->name, "clone")) /* Public in arrays, by JLS 10.7. */
        return true;
    if (member_is_accessible(self, request, method->holder, method->access))
        return true;
    TEXT(member);
    message_append(&member, "method '%M'", method);
    throw_member_denial(self, request->accessor, method->holder, method->access, &member);
    return false;
}

static MAY_THROW bool check_permitted(struct thread *self, const struct class *class, const struct class *super) {
    struct attribute permitted = attribute_find(super->pool, super->attributes, "PermittedSubclasses");
    if (!permitted.bytes)
        return true;
    const struct module *module = class_module(class);
    const struct module *super_module = class_module(super);
    if (module != super_module)
        throw_message(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR,
                      "Failed same module check: subclass %C is in module '%s' with loader %L, and sealed class %C is "
                      "in module '%s' with loader %L",
                      class, module->name ? module->name->text : "unnamed module", class->loader, super,
                      super_module->name ? super_module->name->text : "unnamed module", super->loader);
    else if (!(class->access & ACC_PUBLIC) && !classes_share_package(class, super))
        throw_message(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR,
                      "Failed same package check: non-public subclass %C is in package '%s' with classloader %L, and "
                      "sealed class %C is in package '%s' with classloader %L",
                      class, class->package->name->length ? class->package->name->text : "unnamed", class->loader,
                      super, super->package->name->length ? super->package->name->text : "unnamed", super->loader);
    else if (class->is_hidden || !lists_class(super, permitted, class))
        throw_message(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR,
                      "Failed listed permitted subclass check: class %C is not a permitted subclass of %C", class,
                      super);
    else
        return true;
    return false;
}

static MAY_THROW bool check_inheritable(struct thread *self, const struct class *class, const struct class *super) {
    if (!check_permitted(self, class, super))
        return false;
    if (class_is_accessible(class, super))
        return true;
    bool is_interface = class_is_interface(super);
    if (super->access & ACC_PUBLIC)
        throw_module_denial(
            self, is_interface ? "superinterface check failed: " : "superclass access check failed: ", class, super);
    else
        throw_message(self, KNOWN_ILLEGAL_ACCESS_ERROR, "class %C cannot access its %s %C (%P)", class,
                      is_interface                   ? "superinterface"
                      : super->access & ACC_ABSTRACT ? "abstract superclass"
                                                     : "superclass",
                      super, class, super);
    return false;
}

static MAY_THROW bool check_superclass(struct thread *self, const struct class *class, const struct class *super) {
    if (!class_is_interface(super) && !(super->access & ACC_FINAL))
        return check_inheritable(self, class, super);
    throw_message(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR,
                  class_is_interface(super) ? "class %C has interface %C as super class"
                                            : "class %C cannot inherit from final class %C",
                  class, super);
    return false;
}

static MAY_THROW bool check_interface(struct thread *self, const struct class *class, const struct class *interface) {
    if (class_is_interface(interface))
        return check_inheritable(self, class, interface);
    TEXT(place);
    class_append_place(&place, interface);
    throw_message(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR,
                  "class %C can not implement %C, because it is not an interface (%s)", class, interface,
                  text_string(&place));
    return false;
}

bool check_supertypes(struct thread *self, const struct class *class) {
    if (class->super && !check_superclass(self, class, class->super))
        return false;
    for (int i = 0; i < class->interface_count; i++)
        if (!check_interface(self, class, class->interfaces[i]))
            return false;
    return true;
}
