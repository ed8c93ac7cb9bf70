/* The type rules of the instructions that name a field or a method, with object initialisation (JVMS 4.10.1.9) and
 * the check on protected members (JVMS 4.10.1.8). */
#include "merapi/classes/resolution.h"
#include "vm/classfile/checker.h"

enum { FIRST_VERSION_WITH_INTERFACE_CODE = 52 };

static vtype named_class(const struct checker *checker, uint32_t index) {
    return vtype_named(verified_class_name(checker->class, pool_member_class_index(checker->pool, index)));
}

static const struct class *super_named(const struct checker *checker, vtype type) {
    const struct class *super = checker->class->super;
    while (super && super->name != vtype_name(type))
        super = super->super;
    return super;
}

/* Whether the entry names a superclass, and there finds a protected member that another package declares. */
static bool is_protected_elsewhere(const struct checker *checker, uint32_t index) {
    bool is_field = pool_tag(checker->pool, index) == CONSTANT_FIELD;
    for (const struct class *class = super_named(checker, named_class(checker, index)); class; class = class->super) {
        const struct symbol *name = pool_member_name(checker->pool, index);
        const struct symbol *descriptor = pool_member_descriptor(checker->pool, index);
        const struct field *field = is_field ? class_find_field(class, name, descriptor) : NULL;
        const struct method *method = is_field ? NULL : class_find_method(class, name, descriptor);
        if (field || method)
            return (field ? field->access : method->access) & ACC_PROTECTED &&
                   !classes_share_package(checker->class, class);
    }
    return false;
}

/* Such a member may be used only on an object of the current class. For once, an interface does not take Object. */
static bool check_protected(struct checker *checker, uint32_t index, vtype object, const char *headline) {
    if (object == checker->this_type || !is_protected_elsewhere(checker, index))
        return true;
    enum verdict verdict =
        object == checker->object_type ? VERDICT_NO : vtype_assign(checker, object, checker->this_type);
    if (verdict != VERDICT_NO)
        return verdict == VERDICT_YES;
    checker_fail(checker, "%s", headline);
    return checker_explain_type(checker, frame_popped(checker), checker->this_type, "");
}

/* A constructor may set its class's own fields before it calls super(). */
static bool is_early_assignment(const struct checker *checker, uint32_t index) {
    const struct type_frame *frame = &checker->frame;
    return frame->depth > 0 && frame->stack[frame->depth - 1] == VTYPE_UNINITIALIZED_THIS &&
           named_class(checker, index) == checker->this_type &&
           class_find_field(checker->class, pool_member_name(checker->pool, index),
                            pool_member_descriptor(checker->pool, index));
}

static bool pop_field_holder(struct checker *checker, uint32_t index, bool is_assigned) {
    vtype class = named_class(checker, index);
    if (vtype_is_array(class)) {
        checker_fail(checker, "Expecting reference to class in class %s at constant pool index %u",
                     checker->class->name->text, index);
        return checker_explain(checker, "Constant pool index %u is invalid", index);
    }
    const char *bad_type = is_assigned ? "Bad type on operand stack in putfield" : "Bad type on operand stack";
    const char *bad_access =
        is_assigned ? "Bad access to protected data in putfield" : "Bad access to protected data in getfield";
    return frame_pop(checker, VTYPE_TOP) && check_type(checker, frame_popped(checker), class, bad_type) &&
           check_protected(checker, index, *frame_popped(checker), bad_access);
}

bool check_field_instruction(struct checker *checker, const struct instruction *instruction) {
    uint32_t index = instruction->index;
    if (!check_constant(checker, index, 1 << CONSTANT_FIELD))
        return false;
    vtype type = member_signature(checker, index)->result;
    switch (instruction->opcode) {
    case BYTECODE_GETSTATIC:
        return frame_push(checker, type);
    case BYTECODE_PUTSTATIC:
        return frame_pop(checker, type);
    case BYTECODE_GETFIELD:
        return pop_field_holder(checker, index, false) && frame_push(checker, type);
    default:
        if (!frame_pop(checker, type))
            return false;
        if (is_early_assignment(checker, index))
            return frame_pop(checker, VTYPE_UNINITIALIZED_THIS);
        return pop_field_holder(checker, index, true);
    }
}

static bool reject_constructor(struct checker *checker, const char *headline, vtype expected) {
    checker_fail(checker, "%s", headline);
    return checker_explain_type(checker, frame_popped(checker), expected, "");
}

/* A handler must suit the frame after the call too, since the constructor may throw at any point. */
static bool check_constructor_call(struct checker *checker, uint32_t index) {
    if (!frame_pop(checker, VTYPE_TOP))
        return false;
    vtype object = *frame_popped(checker);
    vtype class = named_class(checker, index);
    if (object == VTYPE_UNINITIALIZED_THIS) {
        if (class != checker->this_type && !(checker->class->super && vtype_name(class) == checker->class->super->name))
            return reject_constructor(checker, "Bad <init> method call", class);
        frame_replace(checker, object, checker->this_type);
        bool suits_handlers = check_active_handlers(checker);
        checker->frame.has_uninitialized_this = false;
        return suits_handlers;
    }
    if (!vtype_is_new(object))
        return reject_constructor(checker, "Bad operand type when invoking <init>", VTYPE_TOP);
    /* A stack map can name a `new` that the pass has not come to yet. */
    uint32_t made = instruction_decode(checker->code.bytes, object >> VTYPE_TAG_BITS).index;
    if (!check_constant(checker, made, 1 << CONSTANT_CLASS))
        return false;
    if (verified_class_name(checker->class, made) != vtype_name(class))
        return reject_constructor(checker, "Call to wrong <init> method", class);
    if (!check_protected(checker, index, class, "Bad access to protected <init> method"))
        return false;
    frame_replace(checker, object, class);
    return check_active_handlers(checker);
}

static bool is_direct_supertype(const struct class *class, const struct symbol *name) {
    for (uint32_t i = 0; i < class->interface_count; i++) {
        if (class->interfaces[i]->name == name)
            return true;
    }
    return class->super && class->super->name == name;
}

static bool check_special_class(struct checker *checker, uint32_t index) {
    vtype class = named_class(checker, index);
    if (class == checker->this_type || is_direct_supertype(checker->class, vtype_name(class)))
        return true;
    enum verdict verdict = vtype_assign(checker, checker->this_type, class);
    if (verdict == VERDICT_THROWN)
        return false;
    if (verdict == VERDICT_NO)
        return checker_fail_code(checker,
                                 "Bad invokespecial instruction: current class isn't assignable to reference class.");
    return (super_named(checker, class) && pool_tag(checker->pool, index) == CONSTANT_METHOD) ||
           checker_fail_code(
               checker, "Bad invokespecial instruction: interface method to invoke is not in a direct superinterface.");
}

/* An array's clone is public, but old compilers call it as Object's. */
static bool pop_virtual_receiver(struct checker *checker, uint32_t index) {
    vtype class = named_class(checker, index);
    if (!frame_pop(checker, class))
        return false;
    vtype object = *frame_popped(checker);
    if (class == checker->object_type && vtype_is_array(object) &&
        symbol_is(pool_member_name(checker->pool, index), "clone"))
        return true;
    return check_protected(checker, index, object, "Bad access to protected data in invokevirtual");
}

static uint32_t invoked_tags(const struct checker *checker, enum bytecode opcode) {
    if (opcode == BYTECODE_INVOKEDYNAMIC)
        return 1 << CONSTANT_INVOKE_DYNAMIC;
    if (opcode == BYTECODE_INVOKEINTERFACE)
        return 1 << CONSTANT_INTERFACE_METHOD;
    if (opcode == BYTECODE_INVOKEVIRTUAL || checker->class->major_version < FIRST_VERSION_WITH_INTERFACE_CODE)
        return 1 << CONSTANT_METHOD;
    return 1 << CONSTANT_METHOD | 1 << CONSTANT_INTERFACE_METHOD;
}

static bool check_spare_operands(struct checker *checker, const struct instruction *instruction,
                                 const struct signature *signature) {
    const uint8_t *spare = checker->code.bytes + instruction->bci + 3;
    if (instruction->opcode == BYTECODE_INVOKEDYNAMIC && read_u2(spare) != 0)
        return checker_fail_code(checker, "Third and fourth operand bytes of invokedynamic must be zero");
    if (instruction->opcode != BYTECODE_INVOKEINTERFACE)
        return true;
    if (spare[0] != signature->parameter_slots + 1)
        return checker_fail_code(checker, "Inconsistent args count operand in invokeinterface");
    return spare[1] == 0 || checker_fail_code(checker, "Fourth operand byte of invokeinterface must be zero");
}

static bool pop_receiver(struct checker *checker, const struct instruction *instruction) {
    switch (instruction->opcode) {
    case BYTECODE_INVOKEVIRTUAL:
        return pop_virtual_receiver(checker, instruction->index);
    case BYTECODE_INVOKESPECIAL:
        return frame_pop(checker, checker->this_type);
    case BYTECODE_INVOKEINTERFACE:
        return frame_pop(checker, named_class(checker, instruction->index));
    default:
        return true;
    }
}

bool check_invoke_instruction(struct checker *checker, const struct instruction *instruction) {
    uint32_t index = instruction->index;
    if (!check_constant(checker, index, invoked_tags(checker, instruction->opcode)))
        return false;
    const struct signature *signature = member_signature(checker, index);
    if (!check_spare_operands(checker, instruction, signature))
        return false;
    struct pool_text name = pool_text(checker->pool, pool_member_name_index(checker->pool, index));
    bool is_special = instruction->opcode == BYTECODE_INVOKESPECIAL;
    bool constructs = is_special && pool_text_is(name, "<init>");
    if (name.bytes[0] == '<' && !constructs)
        return checker_fail_code(checker, "Illegal call to internal method");
    if (is_special && !constructs && !check_special_class(checker, index))
        return false;
    for (uint32_t i = signature->parameter_count; i-- > 0;) {
        if (!frame_pop(checker, signature->parameters[i]))
            return false;
    }
    if (!(constructs ? check_constructor_call(checker, index) : pop_receiver(checker, instruction)))
        return false;
    if (signature->result == VTYPE_VOID)
        return true;
    return constructs ? checker_fail_code(checker, "Return type must be void in <init> method")
                      : frame_push(checker, signature->result);
}
