#include "merapi/runtime/member_names.h"

#include "merapi/base/text.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "merapi/classes/resolution.h"
#include "merapi/runtime/library_objects.h"
#include "merapi/runtime/reflection.h"

enum reference_kind member_name_kind(const struct object *member) {
    int32_t member_flags = KNOWN_VALUE(const int32_t, member, MEMBER_NAME_FLAGS);
    return member_flags >> MEMBER_REFERENCE_KIND_SHIFT & MEMBER_REFERENCE_KIND_MASK;
}

struct method *member_name_method(const struct object *member) {
    const struct object *resolved = KNOWN_LOAD(member, MEMBER_NAME_METHOD);
    if (!resolved)
        return NULL;
    return (struct method *)(uintptr_t)KNOWN_VALUE(const uint32_t, resolved, RESOLVED_METHOD_NAME_VM_TARGET);
}

struct field *member_name_field(const struct object *member) {
    return KNOWN_VALUE(struct field *const, member, MEMBER_NAME_VM_INDEX);
}

/* Filling a member in */

struct object *resolved_method_name_new(struct thread *self, struct method *method) {
    struct object *resolved = library_object_new(self, KNOWN_RESOLVED_METHOD_NAME);
    if (!resolved)
        return NULL;
    KNOWN_VALUE(uint32_t, resolved, RESOLVED_METHOD_NAME_VM_TARGET) = (uint32_t)(uintptr_t)method;
    KNOWN_STORE(self, resolved, RESOLVED_METHOD_NAME_VMHOLDER, class_mirror(method->holder));
    return resolved;
}

int32_t method_member_flags(const struct method *method) {
    return method->access | (method->name == SYMBOL(INIT) ? MEMBER_IS_CONSTRUCTOR : MEMBER_IS_METHOD) |
           (method->annotations & ANNOTATION_CALLER_SENSITIVE ? MEMBER_CALLER_SENSITIVE : 0) |
           (method->annotations & ANNOTATION_HIDDEN ? MEMBER_HIDDEN_MEMBER : 0);
}

static void describe_member(struct thread *self, struct object *member, const struct class *class,
                            enum reference_kind kind, int32_t member_flags) {
    KNOWN_STORE(self, member, MEMBER_NAME_CLAZZ, class_mirror(class));
    KNOWN_VALUE(int32_t, member, MEMBER_NAME_FLAGS) = member_flags | (int32_t)kind << MEMBER_REFERENCE_KIND_SHIFT;
}

static void set_field(struct thread *self, struct object *member, struct field *field, bool is_setter) {
    enum reference_kind kind = field->access & ACC_STATIC ? REFERENCE_GET_STATIC : REFERENCE_GET_FIELD;
    if (is_setter)
        kind += REFERENCE_PUT_FIELD - REFERENCE_GET_FIELD;
    KNOWN_VALUE(struct field *, member, MEMBER_NAME_VM_INDEX) = field;
    describe_member(self, member, field->holder, kind,
                    field->access | MEMBER_IS_FIELD | (field_is_trusted_final(field) ? MEMBER_TRUSTED_FINAL : 0));
}

/* How a method that was found from the class `named` is called, if not by invokespecial. */
static enum reference_kind call_kind(const struct class *named, const struct method *method) {
    if (method_is_static(method))
        return REFERENCE_INVOKE_STATIC;
    if (method->name == SYMBOL(INIT) || (method->access & (ACC_PRIVATE | ACC_FINAL)) ||
        (method->holder->access & ACC_FINAL))
        return REFERENCE_INVOKE_SPECIAL;
    bool is_through_interface = class_is_interface(named) && class_is_interface(method->holder);
    return is_through_interface ? REFERENCE_INVOKE_INTERFACE : REFERENCE_INVOKE_VIRTUAL;
}

MAY_THROW static bool set_method(struct thread *self, struct handle member, const struct class *named,
                                 struct method *method, enum reference_kind kind) {
    if (!field_store_result(self, member, FIELD_MEMBER_NAME_METHOD, resolved_method_name_new(self, method)))
        return false;
    /* The library takes the class of a virtual member to be no interface, so an inherited one shows as the heir's. */
    bool is_inherited = kind == REFERENCE_INVOKE_VIRTUAL && class_is_interface(method->holder);
    describe_member(self, handle_get(member), is_inherited ? named : method->holder, kind, method_member_flags(method));
    return true;
}

bool member_name_initialize(struct thread *self, struct handle member, struct handle reflected) {
    if (object_class(handle_get(reflected)) == known_classes[KNOWN_FIELD]) {
        set_field(self, handle_get(member), reflection_to_field(handle_get(reflected)), false);
        return true;
    }
    struct method *method = reflection_to_method(handle_get(reflected));
    return method_is_signature_polymorphic(method) ||
           set_method(self, member, method->holder, method, call_kind(method->holder, method));
}

MAY_THROW static bool expand_text(struct thread *self, struct handle member, enum known_field field,
                                  const struct symbol *text) {
    return object_load(handle_get(member), known_offset(field)) ||
           field_store_result(self, member, field, string_from_symbol(self, text));
}

bool member_name_expand(struct thread *self, struct handle member) {
    const struct method *method = member_name_method(handle_get(member));
    const struct field *field = member_name_field(handle_get(member));
    if (!method && !field) {
        throw_new(self, KNOWN_INTERNAL_ERROR, "nothing to expand");
        return false;
    }
    if (!KNOWN_LOAD(handle_get(member), MEMBER_NAME_CLAZZ))
        KNOWN_STORE(self, handle_get(member), MEMBER_NAME_CLAZZ, class_mirror(method ? method->holder : field->holder));
    return expand_text(self, member, FIELD_MEMBER_NAME_NAME, method ? method->name : field->name) &&
           expand_text(self, member, FIELD_MEMBER_NAME_TYPE, method ? method->descriptor : field->descriptor);
}

/* Resolving */

static void append_class_descriptor(struct text *out, const struct object *mirror) {
    const struct class *class = mirror_class(mirror);
    if (class->kind == CLASS_PRIMITIVE) {
        text_append_char(out, type_table[class->element_type].letter);
    } else if (class_is_array(class)) {
        text_append_bytes(out, class->name->text, class->name->length);
    } else {
        text_append_char(out, 'L');
        text_append_bytes(out, class->name->text, class->name->length);
        text_append_char(out, ';');
    }
}

/* MemberName.type is a Class, a MethodType or a descriptor. */
static const struct symbol *type_descriptor(struct symbol_owner *owner, const struct object *type) {
    if (object_class(type) == known_class(KNOWN_STRING))
        return string_to_symbol(owner, type);
    TEXT(descriptor);
    if (object_class(type)->kind == CLASS_MIRROR) {
        append_class_descriptor(&descriptor, type);
    } else {
        const struct object *parameters = KNOWN_LOAD(type, METHOD_TYPE_PTYPES);
        text_append_char(&descriptor, '(');
        for (int32_t i = 0; i < array_length(parameters); i++)
            append_class_descriptor(&descriptor, array_load(parameters, i));
        text_append_char(&descriptor, ')');
        append_class_descriptor(&descriptor, KNOWN_LOAD(type, METHOD_TYPE_RTYPE));
    }
    return symbol_intern_for(owner, descriptor.bytes, descriptor.length);
}

MAY_COLLECT static void throw_static_mismatch(struct thread *self, enum reference_kind kind,
                                              const struct method *method) {
    const char *expectation = "Expected instance not static";
    if (kind == REFERENCE_INVOKE_STATIC)
        expectation = "Expected static";
    else if (kind == REFERENCE_INVOKE_VIRTUAL)
        expectation = "Expecting non-static";
    TEXT(name);
    method_append_name(&name, method);
    throw_new(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR, "%s method '%s'", expectation, text_string(&name));
}

MAY_COLLECT static void throw_unresolvable(struct thread *self, enum reference_kind kind) {
    if (kind <= REFERENCE_PUT_STATIC)
        throw_new(self, KNOWN_NO_SUCH_FIELD_ERROR, "field resolution failed");
    else
        throw_new(self, KNOWN_NO_SUCH_METHOD_ERROR, "method resolution failed");
}

/* Resolution, and then the checks that an instruction of this kind would make. */
MAY_THROW static struct method *resolve_for_kind(struct thread *self, const struct member_request *request,
                                                 enum reference_kind kind) {
    bool is_interface_reference =
        kind == REFERENCE_INVOKE_INTERFACE || (kind != REFERENCE_INVOKE_VIRTUAL && class_is_interface(request->class));
    struct method *method = resolve_method_named(self, request, is_interface_reference);
    if (!method)
        return NULL;
    if (method_is_static(method) != (kind == REFERENCE_INVOKE_STATIC)) {
        throw_static_mismatch(self, kind, method);
        return NULL;
    }
    if (method_is_signature_polymorphic(method)) {
        /* The others need an appendix, for which a MemberName has no room. */
        struct method *linker = linker_method(method, request->descriptor);
        if (!linker)
            throw_unresolvable(self, kind);
        return linker;
    }
    if (kind != REFERENCE_INVOKE_SPECIAL)
        return method;
    if (request->accessor)
        method = select_special_method(self, request->accessor, request->class, method);
    if (method && ((method->access & ACC_ABSTRACT) || method->role != METHOD_ORDINARY)) {
        throw_selection_error(self, NULL, method);
        return NULL;
    }
    return method;
}

/* The library probes for ready-made lambda forms, and most probes miss: they are spared the making of an error. */
static bool is_plain_miss(const struct member_request *request) {
    return request->class != known_class(KNOWN_METHOD_HANDLE) &&
           !lookup_method(request->class, request->name, request->descriptor);
}

bool member_name_resolve(struct thread *self, struct handle member, struct class *accessor, bool is_speculative) {
    const struct object *object = handle_get(member);
    if (member_name_method(object) || member_name_field(object))
        return true;
    const struct object *mirror = KNOWN_LOAD(object, MEMBER_NAME_CLAZZ);
    const struct object *name = KNOWN_LOAD(object, MEMBER_NAME_NAME);
    const struct object *type = KNOWN_LOAD(object, MEMBER_NAME_TYPE);
    if (!mirror || !name || !type) {
        throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "nothing to resolve");
        return false;
    }
    enum reference_kind kind = member_name_kind(object);
    SYMBOL_OWNER(names);
    struct member_request request = {accessor, mirror_class(mirror), string_to_symbol(&names, name),
                                     type_descriptor(&names, type)};
    if (request.class->kind == CLASS_PRIMITIVE || request.name == SYMBOL(CLINIT)) {
        throw_unresolvable(self, kind);
        return false;
    }
    if (class_is_array(request.class))
        request.class = known_class(KNOWN_OBJECT);
    if (!class_link(self, request.class))
        return false;

    if (kind <= REFERENCE_PUT_STATIC) {
        request.accessor = NULL; /* The library checks access to fields by itself. */
        struct field *field = resolve_field_named(self, &request);
        if (field)
            set_field(self, handle_get(member), field, kind >= REFERENCE_PUT_FIELD);
        return field != NULL;
    }
    if (is_speculative && is_plain_miss(&request))
        return false;
    struct method *method = resolve_for_kind(self, &request, kind);
    return method && set_method(self, member, request.class, method,
                                kind == REFERENCE_INVOKE_SPECIAL ? kind : call_kind(request.class, method));
}
