/* The VM resolves the pool entries that a constant or a call site is made of, and the class library does the rest,
 * in the static methods of MethodHandleNatives. */
#include "merapi/runtime/method_handles.h"

#include "merapi/base/text.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "merapi/classes/resolution.h"
#include "merapi/runtime/library_objects.h"
#include "merapi/runtime/member_names.h"
#include "merapi/runtime/reflection.h"

/* The first arguments of linkCallSite and linkDynamicConstant, after the caller. */
struct bootstrap {
    struct handle method;
    struct handle name;
    struct handle type;
    struct handle arguments;
};

/* Needed before the raw arguments of an upcall are gathered, since it can collect. */
MAY_THROW static bool prepare_upcalls(struct thread *self) {
    return known_class_initialize(self, KNOWN_METHOD_HANDLE_NATIVES) != NULL;
}

/* NULL is a failure only if an exception is pending: a dynamic constant may be null. */
MAY_THROW static struct object *upcall(struct thread *self, enum known_method method, const union value *arguments) {
    union value result;
    return call_method(self, known_method(method), arguments, &result) ? result.object : NULL;
}

/* Puts the result of a call into a new handle of the caller's scope. False if the call failed. */
static bool hold(struct thread *self, struct handle *handle, struct object *result) {
    *handle = handle_new(self, result);
    return !self->pending_exception;
}

/* Types */

/* The Class of a field descriptor, resolved as if the accessor's pool had named it. */
MAY_THROW static struct object *field_type(struct thread *self, const struct class *accessor, const char *descriptor) {
    struct class *type = class_load_descriptor(self, accessor->loader, descriptor);
    return type && check_class_access(self, accessor, type) ? class_mirror(type) : NULL;
}

MAY_THROW static struct object *method_type(struct thread *self, const struct class *accessor,
                                            const struct symbol *descriptor) {
    HANDLE_SCOPE(self);
    struct handle parameters;
    if (!hold(self, &parameters, reflection_parameter_types(self, accessor->loader, descriptor)))
        return NULL;
    for (int32_t i = 0; i < array_length(handle_get(parameters)); i++) {
        if (!check_class_access(self, accessor, mirror_class(array_load(handle_get(parameters), i))))
            return NULL;
    }
    struct object *result = field_type(self, accessor, descriptor_result(descriptor->text));
    if (!result)
        return NULL;
    return upcall(self, METHOD_METHOD_HANDLE_NATIVES_FIND_TYPE,
                  ARGUMENTS({.object = result}, {.object = handle_get(parameters)}));
}

/* The name and the type, a Class or a MethodType, of a member reference or a dynamic entry. */
MAY_THROW static bool hold_name_and_type(struct thread *self, const struct constant_pool *pool, uint16_t index,
                                         struct handle *name, struct handle *type) {
    const struct symbol *descriptor = pool_member_descriptor(pool, index);
    return hold(self, name, string_from_symbol(self, pool_member_name(pool, index))) &&
           hold(self, type,
                descriptor->text[0] == '(' ? method_type(self, pool->holder, descriptor)
                                           : field_type(self, pool->holder, descriptor->text));
}

/* Method handle constants */

MAY_THROW static bool check_reference_tag(struct thread *self, const struct constant_pool *pool, uint16_t index,
                                          const struct class *named) {
    enum constant_tag tag = pool_tag(pool, index);
    bool is_interface = class_is_interface(named);
    if (tag == CONSTANT_FIELD || is_interface == (tag == CONSTANT_INTERFACE_METHOD))
        return true;
    static const char *const tag_names[] = {"CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef"};
    struct method method = {.holder = (struct class *)named,
                            .name = pool_member_name(pool, index),
                            .descriptor = pool_member_descriptor(pool, index)};
    TEXT(name);
    method_append_name(&name, &method);
    throw_new(
        self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR,
        "Inconsistent constant pool data in classfile for class %s. Method '%s' at index %u is %s and should be %s",
        named->name->text, text_string(&name), index, tag_names[!is_interface], tag_names[is_interface]);
    return false;
}

MAY_THROW static struct object *method_handle_constant(struct thread *self, struct constant_pool *pool,
                                                       uint16_t index) {
    HANDLE_SCOPE(self);
    const uint8_t *entry = pool_entry(pool, index);
    uint16_t member = read_u2(entry + 1);
    struct class *named = resolve_class(self, pool, pool_member_class_index(pool, member));
    struct handle name;
    struct handle type;
    if (!named || !check_reference_tag(self, pool, member, named) ||
        !hold_name_and_type(self, pool, member, &name, &type))
        return NULL;
    return upcall(self, METHOD_METHOD_HANDLE_NATIVES_LINK_HANDLE,
                  ARGUMENTS({.object = class_mirror(pool->holder)}, {.i = entry[0]}, {.object = class_mirror(named)},
                            {.object = handle_get(name)}, {.object = handle_get(type)}));
}

/* Bootstrap methods */

/* The library takes null for no arguments, and a lone one bare unless it could be mistaken for none or several. */
MAY_THROW static bool hold_static_arguments(struct thread *self, struct constant_pool *pool, struct attribute indices,
                                            struct handle *arguments) {
    int32_t count = attribute_item_count(indices);
    *arguments = NULL_HANDLE;
    if (count == 0)
        return true;
    if (!hold(self, arguments, library_array_new(self, KNOWN_OBJECT, count)))
        return false;
    for (int32_t i = 0; i < count; i++) {
        struct object **root = resolve_constant(self, pool, attribute_item(indices, i));
        if (!root)
            return false;
        array_store(self, handle_get(*arguments), i, *root);
    }
    struct object *first = array_load(handle_get(*arguments), 0);
    if (count == 1 && first && !class_is_array(object_class(first)))
        *arguments->slot = first;
    return true;
}

/* In the order of JVMS 5.4.3.6: the bootstrap method, the type, the static arguments. */
MAY_THROW static bool hold_bootstrap(struct thread *self, struct constant_pool *pool, uint16_t index,
                                     struct bootstrap *bootstrap) {
    const uint8_t *entry = pool->file + pool->bootstrap_offsets[pool_member_class_index(pool, index)];
    bootstrap->method.slot = resolve_constant(self, pool, read_u2(entry));
    if (bootstrap->method.slot && hold_name_and_type(self, pool, index, &bootstrap->name, &bootstrap->type) &&
        hold_static_arguments(self, pool, (struct attribute){.bytes = entry + 2}, &bootstrap->arguments))
        return true;
    /* The library does the same with what the bootstrap method itself throws. */
    if (!exception_is(self, KNOWN_ERROR))
        throw_wrapping(self, KNOWN_BOOTSTRAP_METHOD_ERROR, NULL);
    return false;
}

/* A method that takes no appendix array ignores the last argument. */
MAY_THROW static struct object *run_bootstrap(struct thread *self, struct constant_pool *pool, uint16_t index,
                                              enum known_method linker, struct handle appendix) {
    HANDLE_SCOPE(self);
    struct bootstrap bootstrap;
    if (!hold_bootstrap(self, pool, index, &bootstrap))
        return NULL;
    return upcall(self, linker,
                  ARGUMENTS({.object = class_mirror(pool->holder)}, {.object = handle_get(bootstrap.method)},
                            {.object = handle_get(bootstrap.name)}, {.object = handle_get(bootstrap.type)},
                            {.object = handle_get(bootstrap.arguments)}, {.object = handle_get(appendix)}));
}

/* Constants */

MAY_THROW static struct object *dynamic_constant(struct thread *self, struct constant_pool *pool, uint16_t index) {
    /* A constant that is among its own arguments recurses through here without ever entering Java code. */
    if (stack_is_exhausted(self)) {
        throw_stack_overflow(self);
        return NULL;
    }
    return run_bootstrap(self, pool, index, METHOD_METHOD_HANDLE_NATIVES_LINK_CONSTANT, NULL_HANDLE);
}

MAY_THROW static struct object *boxed_number(struct thread *self, const struct constant_pool *pool, uint16_t index,
                                             enum type type) {
    return box_new(self, type, (union value){.bits = pool_number_bits(pool, index)});
}

MAY_THROW static struct object *make_constant(struct thread *self, struct constant_pool *pool, uint16_t index) {
    if (!prepare_upcalls(self))
        return NULL;
    switch (pool_tag(pool, index)) {
    case CONSTANT_INTEGER:
        return boxed_number(self, pool, index, TYPE_INT);
    case CONSTANT_FLOAT:
        return boxed_number(self, pool, index, TYPE_FLOAT);
    case CONSTANT_LONG:
        return boxed_number(self, pool, index, TYPE_LONG);
    case CONSTANT_DOUBLE:
        return boxed_number(self, pool, index, TYPE_DOUBLE);
    case CONSTANT_METHOD_TYPE:
        return method_type(self, pool->holder, pool_utf8(pool, pool_first_index(pool, index)));
    case CONSTANT_METHOD_HANDLE:
        return method_handle_constant(self, pool, index);
    case CONSTANT_DYNAMIC:
        return dynamic_constant(self, pool, index);
    default:
        UNREACHABLE();
    }
}

/* Release: pairs with the acquire of every reader of pool->resolved. The first thread to finish wins. */
static void publish_constant(struct class *holder, _Atomic uint32_t *word, struct object *constant) {
    struct object **root = class_add_root(holder, constant);
    uint32_t unresolved = 0;
    if (!atomic_compare_exchange_strong(word, &unresolved, (uint32_t)(uintptr_t)root))
        *root = NULL;
}

struct object **resolve_constant(struct thread *self, struct constant_pool *pool, uint16_t index) {
    if (pool_tag(pool, index) == CONSTANT_STRING)
        return resolve_string(self, pool, index);
    if (pool_tag(pool, index) == CONSTANT_CLASS) {
        struct class *class = resolve_class(self, pool, index);
        return class ? class->mirror : NULL;
    }
    _Atomic uint32_t *word = &pool->resolved[index];
    if (!atomic_load(word)) {
        struct object *constant = make_constant(self, pool, index);
        if (self->pending_exception)
            resolution_record_failure(self, pool->holder, word);
        else
            publish_constant(pool->holder, word, constant);
    }
    /* Every thread has the outcome that was recorded first, even if its own attempt ended otherwise (JVMS 5.4.3.6). */
    struct object **root = pool_resolved(pool, index);
    if (root)
        exception_take(self);
    else if (!self->pending_exception)
        resolution_throw_failure(self, atomic_load(word));
    return root;
}

/* Call sites */

/* Takes what linkCallSite and linkMethod give: a MemberName, and an appendix in an array of one. */
MAY_THROW static bool accept_linkage(struct thread *self, struct class *caller, struct object *member,
                                     struct handle appendix_array, struct linked_call *call) {
    if (!member)
        return false;
    call->method = member_name_method(member);
    struct class *holder = call->method->holder;
    if (holder->is_hidden) /* A lambda form, which the library caches only softly. */
        class_add_root(caller, class_mirror(holder));
    struct object *appendix = array_load(handle_get(appendix_array), 0);
    call->appendix = appendix ? class_add_root(caller, appendix) : NULL;
    return class_initialize(self, holder);
}

bool link_dynamic_call(struct thread *self, struct constant_pool *pool, uint16_t index, struct linked_call *call) {
    HANDLE_SCOPE(self);
    struct handle appendix;
    if (!prepare_upcalls(self) || !hold(self, &appendix, library_array_new(self, KNOWN_OBJECT, 1)))
        return false;
    struct object *member = run_bootstrap(self, pool, index, METHOD_METHOD_HANDLE_NATIVES_LINK_CALL_SITE, appendix);
    return accept_linkage(self, pool->holder, member, appendix, call);
}

bool link_polymorphic_call(struct thread *self, struct constant_pool *pool, uint16_t index, struct method *declared,
                           struct linked_call *call) {
    *call = (struct linked_call){.method = linker_method(declared, pool_member_descriptor(pool, index))};
    if (call->method)
        return true;
    HANDLE_SCOPE(self);
    struct handle appendix;
    struct handle name;
    struct handle type;
    if (!prepare_upcalls(self) || !hold(self, &appendix, library_array_new(self, KNOWN_OBJECT, 1)) ||
        !hold_name_and_type(self, pool, index, &name, &type))
        return false;
    struct object *member = upcall(self, METHOD_METHOD_HANDLE_NATIVES_LINK_METHOD,
                                   ARGUMENTS({.object = class_mirror(pool->holder)}, {.i = REFERENCE_INVOKE_VIRTUAL},
                                             {.object = class_mirror(declared->holder)}, {.object = handle_get(name)},
                                             {.object = handle_get(type)}, {.object = handle_get(appendix)}));
    return accept_linkage(self, pool->holder, member, appendix, call);
}
