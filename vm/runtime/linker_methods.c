/* The methods that stand for invokeBasic and linkTo*. They pass their arguments on as untyped slots, so one for each
 * name and erased descriptor serves every call site. They have no code: the execution engine supplies it by role.
 * The table is read and extended without a lock; a race makes a twin, which does no harm. */
#include "merapi/base/arena.h"
#include "merapi/base/text.h"
#include "merapi/runtime/member_names.h"

enum { LINKER_BUCKETS = 256 };

struct linker {
    struct linker *next;
    struct method method;
};

static _Atomic(struct linker *) buckets[LINKER_BUCKETS];

static enum method_role linker_role(const struct symbol *name) {
    static const struct {
        const char *name;
        enum method_role role;
    } roles[] = {
        {"invokeBasic", METHOD_INVOKE_BASIC},          {"linkToStatic", METHOD_LINK_TO_STATIC},
        {"linkToSpecial", METHOD_LINK_TO_SPECIAL},     {"linkToVirtual", METHOD_LINK_TO_VIRTUAL},
        {"linkToInterface", METHOD_LINK_TO_INTERFACE}, {"linkToNative", METHOD_LINK_TO_NATIVE},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(roles); i++) {
        if (symbol_is(name, roles[i].name))
            return roles[i].role;
    }
    return METHOD_ORDINARY;
}

static const char *erased_type(char letter) {
    switch (type_from_letter(letter)) {
    case TYPE_REFERENCE:
        return "Ljava/lang/Object;";
    case TYPE_LONG:
        return "J";
    case TYPE_FLOAT:
        return "F";
    case TYPE_DOUBLE:
        return "D";
    case TYPE_VOID:
        return "V";
    default:
        return "I";
    }
}

static const struct symbol *erased_descriptor(const struct symbol *descriptor) {
    TEXT(erased);
    text_append_char(&erased, '(');
    const char *parameter = descriptor->text + 1;
    for (; *parameter != ')'; parameter = descriptor_skip(parameter))
        text_append(&erased, erased_type(*parameter));
    text_append_char(&erased, ')');
    text_append(&erased, erased_type(parameter[1]));
    return symbol_intern(erased.bytes, erased.length);
}

static struct linker *linker_new(const struct method *declared, enum method_role role, const struct symbol *erased) {
    struct linker *linker = arena_allocate(declared->holder->arena, sizeof(struct linker));
    struct method *method = &linker->method;
    atomic_init(&method->entry, method_first_entry);
    method->holder = declared->holder;
    method->name = declared->name;
    method->descriptor = erased;
    method->table_index = METHOD_NO_INDEX;
    method->access = (declared->access & ACC_STATIC) | ACC_FINAL | ACC_SYNTHETIC;
    method->annotations = ANNOTATION_HIDDEN;
    method->argument_slots = descriptor_parameter_slots(erased->text) + !method_is_static(declared);
    method->result_type = type_from_letter(*descriptor_result(erased->text));
    method->role = role;
    return linker;
}

struct method *linker_method(struct method *declared, const struct symbol *descriptor) {
    enum method_role role = linker_role(declared->name);
    if (role == METHOD_ORDINARY)
        return NULL;
    const struct symbol *erased = erased_descriptor(descriptor);
    _Atomic(struct linker *) *bucket = &buckets[(erased->hash + role) % LINKER_BUCKETS];
    /* Acquire: pairs with the release below, so that a linker is seen whole. */
    struct linker *first = atomic_load_explicit(bucket, memory_order_acquire);
    for (struct linker *linker = first; linker; linker = linker->next) {
        if (linker->method.role == role && linker->method.descriptor == erased)
            return &linker->method;
    }
    struct linker *linker = linker_new(declared, role, erased);
    do {
        linker->next = first;
    } while (
        !atomic_compare_exchange_weak_explicit(bucket, &first, linker, memory_order_acq_rel, memory_order_acquire));
    return &linker->method;
}
