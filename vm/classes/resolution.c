/* Resolving symbolic references. Threads may race on an entry: the first outcome that is stored holds for all. */
#include "merapi/classes/resolution.h"

#include "merapi/classes/objects.h"
#include "vm/classes/access.h"
#include "vm/classes/constraints.h"
#include "vm/classes/dispatch.h"
#include "vm/classes/loader.h"
#include "vm/classes/messages.h"

struct field *lookup_field(struct class *class, const struct symbol *name, const struct symbol *descriptor) {
    struct field *field = NULL;
    for (; class && !field; class = class->super) {
        field = class_find_field(class, name, descriptor);
        for (int i = 0; i < class->interface_count && !field; i++) {
            field = class_find_field(class->interfaces[i], name, descriptor);
            /* By [itable.order], this is the order of a recursive search. */
            for (const struct itable_entry *entry = class->interfaces[i]->itable; entry->interface && !field; entry++)
                field = class_find_field(entry->interface, name, descriptor);
        }
    }
    return field;
}

struct method *lookup_method(struct class *class, const struct symbol *name, const struct symbol *descriptor) {
    for (const struct class *holder = class; holder; holder = holder->super) {
        struct method *method = class_find_method(holder, name, descriptor);
        /* Of Object's methods, an interface has only the public ones. */
        bool is_visible = holder == class || !class_is_interface(class) ||
                          (method && (method->access & (ACC_PUBLIC | ACC_STATIC)) == ACC_PUBLIC);
        if (method && is_visible)
            return method;
    }
    bool is_conflict = false;
    return find_interface_method(class, name, descriptor, &is_conflict);
}

static bool declares_polymorphic_methods(const struct class *class) {
    return class == known_classes[KNOWN_METHOD_HANDLE] || class == known_classes[KNOWN_VAR_HANDLE];
}

bool method_is_signature_polymorphic(const struct method *method) {
    const uint16_t marks = ACC_NATIVE | ACC_VARARGS;
    return (method->access & marks) == marks && declares_polymorphic_methods(method->holder);
}

static struct method *lookup_polymorphic_method(const struct class *class, const struct symbol *name) {
    while (class && !declares_polymorphic_methods(class))
        class = class->super;
    for (int i = 0; class && i < class->method_count; i++)
        if (class->methods[i].name == name && method_is_signature_polymorphic(&class->methods[i]))
            return &class->methods[i];
    return NULL;
}

static MAY_THROW bool constrain_field(struct thread *self, struct class *accessor, const struct field *field) {
    struct class *holder = field->holder;
    const struct symbol *type = constraints_impose(field->descriptor, accessor->loader, holder->loader);
    if (type)
        throw_message(self, KNOWN_LINKAGE_ERROR,
                      "loader constraint violation: when resolving field \"%s\" of type %N, the class loader %L of the "
                      "current class, %C, and the class loader %L for the field's defining %K, %C, have different "
                      "Class objects for type %N (%W; %W)",
                      field->name->text, type, accessor->loader, accessor, holder->loader, holder, holder, type,
                      accessor, holder);
    return !type;
}

struct field *resolve_field_named(struct thread *self, const struct member_request *request) {
    struct field *field = lookup_field(request->class, request->name, request->descriptor);
    if (!field) {
        throw_message(self, KNOWN_NO_SUCH_FIELD_ERROR, "Class %C does not have member field '%T %s'", request->class,
                      request->descriptor, request->name->text);
        return NULL;
    }
    if (!request->accessor)
        return field;
    return check_field_access(self, request, field) && constrain_field(self, request->accessor, field) ? field : NULL;
}

/* Only as much of a method as a message needs. */
static struct method named_method(const struct member_request *request) {
    return (struct method){.holder = request->class, .name = request->name, .descriptor = request->descriptor};
}

static MAY_THROW bool constrain_method(struct thread *self, const struct member_request *request,
                                       const struct method *method) {
    struct class *accessor = request->accessor;
    struct class *holder = method->holder;
    const struct symbol *type = constraints_impose(method->descriptor, accessor->loader, holder->loader);
    if (!type)
        return true;
    struct method named = named_method(request);
    throw_message(self, KNOWN_LINKAGE_ERROR,
                  "loader constraint violation: when resolving %smethod '%M' the class loader %L of the current class, "
                  "%s, and the class loader %L for the method's defining class, %s, have different Class objects for "
                  "the type %s used in the signature (%W; %W)",
                  class_is_interface(request->class) ? "interface " : "", &named, accessor->loader,
                  accessor->name->text, holder->loader, holder->name->text, type->text, accessor, holder);
    return false;
}

static MAY_THROW struct method *find_named_method(struct thread *self, const struct member_request *request) {
    struct method *method = lookup_method(request->class, request->name, request->descriptor);
    if (!method)
        method = lookup_polymorphic_method(request->class, request->name);
    if (method && (method->name != SYMBOL(INIT) || method->holder == request->class))
        return method;
    struct method named = named_method(request);
    if (method) /* Constructors are not inherited. */
        throw_message(self, KNOWN_NO_SUCH_METHOD_ERROR, "%C: method '%S' not found", request->class, &named);
    else
        throw_message(self, KNOWN_NO_SUCH_METHOD_ERROR, "'%M'", &named);
    return NULL;
}

static void throw_wrong_reference_kind(struct thread *self, const struct member_request *request) {
    bool is_interface = class_is_interface(request->class);
    const struct method *method = lookup_method(request->class, request->name, request->descriptor);
    struct method named = named_method(request);
    if (method && method_is_static(method))
        throw_message(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR, "Method '%M' must be %sMethodref constant", &named,
                      is_interface ? "Interface" : "");
    else
        throw_message(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR, "Found %s %C, but %s was expected",
                      is_interface ? "interface" : "class", request->class, is_interface ? "class" : "interface");
}

struct method *resolve_method_named(struct thread *self, const struct member_request *request,
                                    bool is_interface_reference) {
    if (class_is_interface(request->class) != is_interface_reference) {
        throw_wrong_reference_kind(self, request);
        return NULL;
    }
    struct method *method = find_named_method(self, request);
    if (!method)
        return NULL;
    if (request->accessor && !(check_method_access(self, request, method) && constrain_method(self, request, method)))
        return NULL;
    return class_link(self, request->class) ? method : NULL;
}

/* False if the word had an outcome already. */
static bool publish(_Atomic uint32_t *word, uint32_t outcome) {
    uint32_t unresolved = 0;
    /* Release: pairs with the acquire in pool_resolved. */
    return atomic_compare_exchange_strong(word, &unresolved, outcome);
}

static void publish_root(struct class *holder, _Atomic uint32_t *word, struct object *object, uint32_t mark) {
    struct object **root = class_add_root(holder, object);
    if (!publish(word, (uint32_t)(uintptr_t)root | mark))
        *root = NULL;
}

void resolution_record_failure(struct thread *self, struct class *holder, _Atomic uint32_t *word) {
    if (*word == 0 && exception_is(self, KNOWN_LINKAGE_ERROR))
        publish_root(holder, word, self->pending_exception, RESOLUTION_FAILED);
}

/* Each failure gets an error of its own, with its own stack trace, where the constructor is known to be there. */
void resolution_throw_failure(struct thread *self, uint32_t word) {
    struct handle kept = {(struct object **)(uintptr_t)(word & ~(uint32_t)RESOLUTION_FAILED)};
    struct class *class = object_class(handle_get(kept));
    if (class->loader != boot_loader()) {
        self->pending_exception = handle_get(kept);
        return;
    }
    TEXT(message);
    struct object *detail = KNOWN_LOAD(handle_get(kept), THROWABLE_DETAIL_MESSAGE);
    if (detail)
        string_append_utf8(&message, detail);
    self->pending_exception = NULL;
    throw_class(self, class, detail ? text_string(&message) : NULL);
    struct object *cause = KNOWN_LOAD(handle_get(kept), THROWABLE_CAUSE);
    if (object_class(self->pending_exception) == class && cause != handle_get(kept))
        KNOWN_STORE(self, self->pending_exception, THROWABLE_CAUSE, cause);
}

typedef void *entry_resolver(struct thread *self, struct constant_pool *pool, uint16_t index);

static MAY_THROW void *resolve_once(struct thread *self, struct constant_pool *pool, uint16_t index,
                                    entry_resolver *resolver) {
    _Atomic uint32_t *word = &pool->resolved[index];
    if (*word == 0) {
        void *result = resolver(self, pool, index);
        if (result) {
            publish(word, (uint32_t)(uintptr_t)result);
        } else {
            resolution_record_failure(self, pool->holder, word);
            if (!pool_resolved(pool, index))
                return NULL;
            self->pending_exception = NULL; /* Another thread has succeeded. */
        }
    }
    void *result = pool_resolved(pool, index);
    if (!result)
        resolution_throw_failure(self, *word);
    return result;
}

static void *resolve_class_entry(struct thread *self, struct constant_pool *pool, uint16_t index) {
    struct class *class = class_load(self, pool->holder->loader, pool_class_name(pool, index));
    return class && check_class_access(self, pool->holder, class) ? class : NULL;
}

struct class *resolve_class(struct thread *self, struct constant_pool *pool, uint16_t index) {
    return resolve_once(self, pool, index, resolve_class_entry);
}

/* Its class is NULL if that could not be resolved. */
static MAY_COLLECT struct member_request request_for(struct thread *self, struct constant_pool *pool, uint16_t index) {
    return (struct member_request){.accessor = pool->holder,
                                   .class = resolve_class(self, pool, pool_member_class_index(pool, index)),
                                   .name = pool_member_name(pool, index),
                                   .descriptor = pool_member_descriptor(pool, index)};
}

static void *resolve_field_entry(struct thread *self, struct constant_pool *pool, uint16_t index) {
    struct member_request request = request_for(self, pool, index);
    return request.class ? resolve_field_named(self, &request) : NULL;
}

struct field *resolve_field(struct thread *self, struct constant_pool *pool, uint16_t index) {
    return resolve_once(self, pool, index, resolve_field_entry);
}

static void *resolve_method_entry(struct thread *self, struct constant_pool *pool, uint16_t index) {
    struct member_request request = request_for(self, pool, index);
    bool is_interface_reference = pool_tag(pool, index) == CONSTANT_INTERFACE_METHOD;
    return request.class ? resolve_method_named(self, &request, is_interface_reference) : NULL;
}

struct method *resolve_method(struct thread *self, struct constant_pool *pool, uint16_t index) {
    return resolve_once(self, pool, index, resolve_method_entry);
}

struct object **resolve_string(struct thread *self, struct constant_pool *pool, uint16_t index) {
    if (!pool_resolved(pool, index)) {
        /* Straight from the file: a symbol would outlive the class. */
        const uint8_t *utf8 = pool_entry(pool, read_u2(pool_entry(pool, index)));
        struct object *string = string_from_utf8(self, (const char *)utf8 + 2, read_u2(utf8));
        if (!string)
            return NULL;
        publish_root(pool->holder, &pool->resolved[index], string_intern(string), 0);
    }
    return pool_resolved(pool, index);
}
