/* Verification types, and which can be assigned to which (JVMS 4.10.1.2). Classes are compared by name, and loaded
 * only when the names alone cannot decide: the target first, and the source only if the target is no interface. */
#include <string.h>

#include "merapi/base/memory.h"
#include "merapi/classes/loading.h"
#include "vm/classfile/checker.h"

const struct symbol *verified_class_name(const struct class *class, uint32_t index) {
    return index == class->pool->this_index ? class->name : pool_class_name(class->pool, index);
}

vtype vtype_of_descriptor(const struct checker *checker, const char *descriptor) {
    switch (*descriptor) {
    case 'L':
        return vtype_named(symbol_intern_for(checker->pool->symbols, descriptor + 1,
                                             (size_t)(descriptor_skip(descriptor) - descriptor - 2)));
    case '[':
        return vtype_named(
            symbol_intern_for(checker->pool->symbols, descriptor, (size_t)(descriptor_skip(descriptor) - descriptor)));
    case 'F':
        return VTYPE_FLOAT;
    case 'D':
        return VTYPE_DOUBLE;
    case 'J':
        return VTYPE_LONG;
    case 'V':
        return VTYPE_VOID;
    default:
        return VTYPE_INT;
    }
}

vtype vtype_component(const struct checker *checker, vtype array) {
    return vtype_of_descriptor(checker, vtype_name(array)->text + 1);
}

vtype vtype_array_of(const struct checker *checker, vtype component) {
    AUTO_FREE char *name = memory_format(vtype_is_array(component) ? "[%s" : "[L%s;", vtype_name(component)->text);
    return vtype_named(symbol_intern_for(checker->pool->symbols, name, strlen(name)));
}

const struct signature *signature_parse(const struct checker *checker, const char *descriptor,
                                        struct scratch *scratch) {
    bool is_method = *descriptor == '(';
    uint32_t slots = is_method ? descriptor_parameter_slots(descriptor) : 0;
    struct signature *signature = scratch_allocate(scratch, sizeof(*signature) + slots * sizeof(vtype));
    signature->parameter_slots = slots;
    if (is_method) {
        for (descriptor++; *descriptor != ')'; descriptor = descriptor_skip(descriptor))
            signature->parameters[signature->parameter_count++] = vtype_of_descriptor(checker, descriptor);
        descriptor++;
    }
    signature->result = vtype_of_descriptor(checker, descriptor);
    return signature;
}

const struct signature *member_signature(struct checker *checker, uint32_t index) {
    uint16_t descriptor = pool_member_descriptor_index(checker->pool, index);
    if (!checker->signatures[descriptor])
        checker->signatures[descriptor] =
            signature_parse(checker, pool_text(checker->pool, descriptor).bytes, &checker->class_scratch);
    return checker->signatures[descriptor];
}

static enum verdict verdict_of(bool is_assignable) {
    return is_assignable ? VERDICT_YES : VERDICT_NO;
}

static MAY_THROW struct class *load(struct checker *checker, vtype type) {
    if (type == checker->this_type)
        return checker->class;
    return class_load(checker->thread, checker->class->loader, vtype_name(type));
}

/* Any object may be assigned to an interface: the call checks it when it runs. */
static MAY_COLLECT enum verdict assign_to_class(struct checker *checker, vtype from, vtype to) {
    if (to == checker->object_type)
        return VERDICT_YES;
    const struct class *target = load(checker, to);
    if (!target)
        return VERDICT_THROWN;
    if (vtype_is_array(from))
        return verdict_of(target == known_class(KNOWN_CLONEABLE) || target == known_class(KNOWN_SERIALIZABLE));
    if (class_is_interface(target))
        return VERDICT_YES;
    const struct class *source = load(checker, from);
    return source ? verdict_of(class_is_subtype(source, target)) : VERDICT_THROWN;
}

static bool holds_references(vtype array) {
    return type_from_letter(vtype_name(array)->text[1]) == TYPE_REFERENCE;
}

enum verdict vtype_assign_unequal(struct checker *checker, vtype from, vtype to) {
    if (to == VTYPE_ANY_REFERENCE)
        return verdict_of(vtype_is_named(from) || from == VTYPE_NULL || vtype_is_new(from) ||
                          from == VTYPE_UNINITIALIZED_THIS);
    if (!vtype_is_named(to))
        return VERDICT_NO;
    if (!vtype_is_named(from))
        return verdict_of(from == VTYPE_NULL);
    if (!vtype_is_array(to))
        return assign_to_class(checker, from, to);
    if (!vtype_is_array(from) || !holds_references(from) || !holds_references(to))
        return VERDICT_NO;
    return vtype_assign(checker, vtype_component(checker, from), vtype_component(checker, to));
}
