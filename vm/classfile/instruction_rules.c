/* What each instruction needs of the frame and does to it (JVMS 4.10.1.9), with the static constraints on its operands
 * (JVMS 4.9.1). Most follow from their row of the bytecode table. Fields and calls are in member_rules.c. */
#include <ctype.h>
#include <string.h>

#include "vm/classfile/checker.h"

enum { MAX_DIMENSIONS = 255, FIRST_VERSION_WITH_ANY_PADDING = 51 };

static vtype operand_type(const struct checker *checker, char letter) {
    return letter == 'A' ? VTYPE_ANY_REFERENCE : vtype_of_descriptor(checker, &letter);
}

static bool check_room(struct checker *checker, uint32_t slots) {
    if (LIKELY(checker->frame.depth + slots <= checker->code.max_stack))
        return true;
    checker_fail(checker, "Operand stack overflow");
    return checker_explain_frame(checker, "Exceeded max stack size.");
}

static bool check_depth(struct checker *checker, uint32_t slots) {
    if (LIKELY(checker->frame.depth >= slots))
        return true;
    checker_fail(checker, "Operand stack underflow");
    return checker_explain_frame(checker, "Attempt to pop empty stack.");
}

bool frame_push(struct checker *checker, vtype type) {
    struct type_frame *frame = &checker->frame;
    if (!check_room(checker, 1 + vtype_is_pair(type)))
        return false;
    frame->stack[frame->depth++] = type;
    if (vtype_is_pair(type))
        frame->stack[frame->depth++] = vtype_second_half(type);
    return true;
}

bool check_type(struct checker *checker, const vtype *slot, vtype expected, const char *headline) {
    enum verdict verdict = vtype_assign(checker, *slot, expected);
    if (LIKELY(verdict != VERDICT_NO))
        return verdict == VERDICT_YES;
    checker_fail(checker, "%s", headline);
    return checker_explain_type(checker, slot, expected, "");
}

/* By [checker.pairs], the first half of a pair vouches for the second, here and in check_local. */
bool frame_pop(struct checker *checker, vtype expected) {
    uint32_t slots = 1 + vtype_is_pair(expected);
    if (!check_depth(checker, slots))
        return false;
    checker->frame.depth -= slots;
    return check_type(checker, frame_popped(checker), expected, "Bad type on operand stack");
}

void frame_replace(struct checker *checker, vtype old_type, vtype new_type) {
    struct type_frame *frame = &checker->frame;
    for (uint32_t i = 0; i < frame->local_count; i++) {
        if (frame->locals[i] == old_type) {
            frame->locals[i] = new_type;
            checker->have_locals_changed = true;
        }
    }
    for (uint32_t i = 0; i < frame->depth; i++) {
        if (frame->stack[i] == old_type)
            frame->stack[i] = new_type;
    }
}

bool check_constant(struct checker *checker, uint32_t index, uint32_t allowed_tags) {
    if (LIKELY(allowed_tags >> pool_tag(checker->pool, index) & 1))
        return true;
    if (index == 0 || index >= checker->pool->count)
        checker_fail(checker, "Illegal constant pool index %u in class %s", index, checker->class->name->text);
    else
        checker_fail(checker, "Illegal type at constant pool entry %u in class %s", index, checker->class->name->text);
    return checker_explain(checker, "Constant pool index %u is invalid", index);
}

static bool pop_operands(struct checker *checker, const char *letters) {
    for (size_t i = strlen(letters); i-- > 0;) {
        if (!frame_pop(checker, operand_type(checker, letters[i])))
            return false;
    }
    return true;
}

static bool push_result(struct checker *checker, const struct bytecode_info *info) {
    return !*info->pushes || frame_push(checker, operand_type(checker, *info->pushes));
}

static bool check_local_index(struct checker *checker, uint32_t index, vtype type, const char *headline) {
    if (LIKELY(index + vtype_is_pair(type) < checker->code.max_locals))
        return true;
    checker_fail(checker, "%s", headline);
    return checker_explain(checker, "Local index %u is invalid", index);
}

static bool check_local(struct checker *checker, uint32_t index, vtype type) {
    const char *overflow = vtype_is_pair(type) ? "get long/double overflows locals" : "Local variable table overflow";
    return check_local_index(checker, index, type, overflow) &&
           check_type(checker, &checker->frame.locals[index], type, "Bad local variable type");
}

static void set_local(struct type_frame *frame, uint32_t index, vtype type) {
    if (vtype_is_pair(frame->locals[index]))
        frame->locals[index + 1] = VTYPE_TOP;
    else if (vtype_is_second_half(frame->locals[index]))
        frame->locals[index - 1] = VTYPE_TOP;
    frame->locals[index] = type;
    frame->local_count = MAX(frame->local_count, index + 1);
}

static bool check_store(struct checker *checker, uint32_t index, vtype expected) {
    if (!frame_pop(checker, expected) || !check_local_index(checker, index, expected, "Local variable table overflow"))
        return false;
    struct type_frame *frame = &checker->frame;
    vtype type = *frame_popped(checker);
    if (frame->locals[index] == type)
        return true;
    if (vtype_is_pair(type))
        set_local(frame, index + 1, VTYPE_TOP);
    set_local(frame, index, type);
    if (vtype_is_pair(type))
        frame->locals[index + 1] = vtype_second_half(type);
    checker->have_locals_changed = true;
    return true;
}

/* No cut may fall inside a pair: not the one below what is taken, nor the one below what is copied or swapped. */
static bool check_shuffle(struct checker *checker, struct shuffle shuffle) {
    struct type_frame *frame = &checker->frame;
    if (!check_depth(checker, shuffle.pops))
        return false;
    vtype *base = &frame->stack[frame->depth - shuffle.pops];
    uint32_t cut = *shuffle.pushes ? (uint32_t)(*shuffle.pushes - '0') : 0;
    vtype taken[4];
    for (uint32_t i = shuffle.pops; i-- > 0;) {
        taken[i] = base[i];
        if (base[i] == VTYPE_TOP || (vtype_is_second_half(base[i]) && (i == 0 || i == cut))) {
            checker_fail(checker, "Bad type on operand stack");
            return checker_explain_type(checker, &base[i], VTYPE_ONE_SLOT, "");
        }
    }
    frame->depth -= shuffle.pops;
    if (!check_room(checker, (uint32_t)strlen(shuffle.pushes)))
        return false;
    for (const char *digit = shuffle.pushes; *digit; digit++)
        frame->stack[frame->depth++] = taken[*digit - '0'];
    return true;
}

/* Pops null, or an array whose element's descriptor starts with one of the letters. */
static bool pop_array(struct checker *checker, enum bytecode opcode, const char *letters) {
    if (!frame_pop(checker, VTYPE_ANY_REFERENCE))
        return false;
    vtype array = *frame_popped(checker);
    if (array == VTYPE_NULL || (vtype_is_array(array) && strchr(letters, vtype_name(array)->text[1])))
        return true;
    checker_fail(checker, "Bad type on operand stack in ");
    for (const char *letter = bytecode_table[opcode].name; *letter; letter++)
        text_append_char(&checker->error, (char)tolower(*letter));
    vtype expected = *letters == 'L' && !letters[2] ? VTYPE_ANY_REFERENCE : VTYPE_TOP;
    if (!letters[1])
        expected = vtype_named(symbol_intern((char[]){'[', *letters}, 2));
    return checker_explain_type(checker, frame_popped(checker), expected, "");
}

static const char *const element_letters[] = {"I", "J", "F", "D", "L[", "BZ", "C", "S"};

static bool check_array_load(struct checker *checker, enum bytecode opcode) {
    if (!frame_pop(checker, VTYPE_INT) || !pop_array(checker, opcode, element_letters[opcode - BYTECODE_IALOAD]))
        return false;
    if (opcode != BYTECODE_AALOAD)
        return push_result(checker, &bytecode_table[opcode]);
    vtype array = *frame_popped(checker);
    return frame_push(checker, array == VTYPE_NULL ? VTYPE_NULL : vtype_component(checker, array));
}

static bool check_array_store(struct checker *checker, enum bytecode opcode) {
    vtype value =
        opcode == BYTECODE_AASTORE ? checker->object_type : operand_type(checker, bytecode_table[opcode].pops[2]);
    return frame_pop(checker, value) && frame_pop(checker, VTYPE_INT) &&
           pop_array(checker, opcode, element_letters[opcode - BYTECODE_IASTORE]);
}

static vtype constant_vtype(struct checker *checker, uint32_t index) {
    switch (pool_tag(checker->pool, index)) {
    case CONSTANT_STRING:
        return vtype_named(known_class(KNOWN_STRING)->name);
    case CONSTANT_CLASS:
        return vtype_named(known_class(KNOWN_CLASS)->name);
    case CONSTANT_METHOD_HANDLE:
        return vtype_of_descriptor(checker, "Ljava/lang/invoke/MethodHandle;");
    case CONSTANT_METHOD_TYPE:
        return vtype_of_descriptor(checker, "Ljava/lang/invoke/MethodType;");
    case CONSTANT_DYNAMIC:
        return member_signature(checker, index)->result;
    default:
        return operand_type(checker, type_table[constant_type(checker->pool, index)].letter);
    }
}

static bool check_load_constant(struct checker *checker, const struct instruction *instruction) {
    enum constant_tag tag = pool_tag(checker->pool, instruction->index);
    bool is_loadable = constant_tag_is_loadable(tag);
    vtype type = is_loadable ? constant_vtype(checker, instruction->index) : VTYPE_TOP;
    bool has_right_size = vtype_is_pair(type) == (instruction->opcode == BYTECODE_LDC2_W);
    return check_constant(checker, instruction->index, (uint32_t)(is_loadable && has_right_size) << tag) &&
           frame_push(checker, type);
}

static bool check_switch_format(struct checker *checker, const struct instruction *instruction) {
    if (checker->class->major_version < FIRST_VERSION_WITH_ANY_PADDING) {
        for (uint32_t bci = instruction->bci + 1; bci < switch_operands_bci(instruction->bci); bci++) {
            if (checker->code.bytes[bci] != 0)
                return checker_fail_code(checker, "Nonzero padding byte in lookupswitch or tableswitch");
        }
    }
    for (int32_t i = 1; instruction->opcode == BYTECODE_LOOKUPSWITCH && i < instruction->value; i++) {
        if (instruction_case(instruction, i - 1).key >= instruction_case(instruction, i).key)
            return checker_fail_code(checker, "Bad lookupswitch instruction");
    }
    return true;
}

static bool reject_subroutine(struct checker *checker, enum bytecode opcode) {
    checker_fail(checker, "Bad instruction: %02x", opcode);
    return checker_explain_code(checker);
}

static bool check_jumps(struct checker *checker, const struct instruction *instruction) {
    if (instruction->opcode == BYTECODE_JSR || instruction->opcode == BYTECODE_JSR_W)
        return reject_subroutine(checker, instruction->opcode);
    if (instruction->traits & TRAIT_SWITCHES && !check_switch_format(checker, instruction))
        return false;
    if (!pop_operands(checker, bytecode_table[instruction->opcode].pops))
        return false;
    for (uint32_t i = 0; i < instruction_target_count(instruction); i++) {
        if (!stack_map_check_jump(checker, instruction_target(instruction, i)))
            return false;
    }
    return true;
}

static bool check_value_return(struct checker *checker, enum bytecode opcode) {
    if (!pop_operands(checker, bytecode_table[opcode].pops))
        return false;
    enum verdict verdict = vtype_assign(checker, *frame_popped(checker), checker->result_type);
    if (verdict != VERDICT_NO)
        return verdict == VERDICT_YES;
    checker_fail(checker,
                 checker->result_type == VTYPE_VOID ? "Method does not expect a return value" : "Bad return type");
    return checker_explain_type(checker, frame_popped(checker), checker->result_type, " (from method signature)");
}

static bool check_void_return(struct checker *checker) {
    if (checker->result_type != VTYPE_VOID)
        return checker_fail_code(checker, "Method expects a return value");
    return !(checker->frame.has_uninitialized_this && checker->method->name == SYMBOL(INIT)) ||
           checker_fail_code(checker, "Constructor must call super() or this() before return");
}

static uint32_t dimensions_of(vtype type) {
    return (uint32_t)strspn(vtype_name(type)->text, "[");
}

static bool check_multi_array(struct checker *checker, vtype type, uint32_t dimensions) {
    if (!vtype_is_array(type))
        return checker_fail_code(checker, "Illegal constant pool index in multianewarray instruction");
    if (dimensions == 0 || dimensions > dimensions_of(type)) {
        checker_fail(checker, "Illegal dimension in multianewarray instruction: %u", dimensions);
        return checker_explain_code(checker);
    }
    for (uint32_t i = 0; i < dimensions; i++) {
        if (!frame_pop(checker, VTYPE_INT))
            return false;
    }
    return frame_push(checker, type);
}

/* An object that this same instruction made earlier must not be taken for the new one. */
static bool check_new(struct checker *checker, vtype type) {
    if (vtype_is_array(type))
        return checker_fail_code(checker, "Illegal new instruction");
    vtype made = vtype_uninitialized(checker->frame.bci);
    frame_replace(checker, made, VTYPE_TOP);
    return frame_push(checker, made);
}

static bool check_class_instruction(struct checker *checker, const struct instruction *instruction) {
    if (!check_constant(checker, instruction->index, 1 << CONSTANT_CLASS))
        return false;
    vtype type = vtype_named(verified_class_name(checker->class, instruction->index));
    switch (instruction->opcode) {
    case BYTECODE_NEW:
        return check_new(checker, type);
    case BYTECODE_ANEWARRAY:
        if (dimensions_of(type) == MAX_DIMENSIONS)
            return checker_fail_code(checker, "Illegal anewarray instruction, array has more than 255 dimensions");
        return frame_pop(checker, VTYPE_INT) && frame_push(checker, vtype_array_of(checker, type));
    case BYTECODE_MULTIANEWARRAY:
        return check_multi_array(checker, type, (uint32_t)instruction->value);
    default:
        return frame_pop(checker, checker->object_type) &&
               frame_push(checker, instruction->opcode == BYTECODE_CHECKCAST ? type : VTYPE_INT);
    }
}

static bool check_primitive_array(struct checker *checker, uint32_t element) {
    if (element < TYPE_BOOLEAN || element > TYPE_LONG)
        return checker_fail_code(checker, "Illegal newarray instruction");
    return frame_pop(checker, VTYPE_INT) && frame_push(checker, vtype_named(primitive_array_class(element)->name));
}

static bool check_by_opcode(struct checker *checker, const struct instruction *instruction) {
    enum bytecode opcode = instruction->opcode;
    switch (opcode) {
    case BYTECODE_ACONST_NULL:
        return frame_push(checker, VTYPE_NULL);
    case BYTECODE_LDC ... BYTECODE_LDC2_W:
        return check_load_constant(checker, instruction);
    case BYTECODE_IALOAD ... BYTECODE_SALOAD:
        return check_array_load(checker, opcode);
    case BYTECODE_IASTORE ... BYTECODE_SASTORE:
        return check_array_store(checker, opcode);
    case BYTECODE_IINC:
        return check_local(checker, instruction->index, VTYPE_INT);
    case BYTECODE_RET:
        return reject_subroutine(checker, opcode);
    case BYTECODE_IRETURN ... BYTECODE_ARETURN:
        return check_value_return(checker, opcode);
    case BYTECODE_RETURN:
        return check_void_return(checker);
    case BYTECODE_GETSTATIC ... BYTECODE_PUTFIELD:
        return check_field_instruction(checker, instruction);
    case BYTECODE_INVOKEVIRTUAL ... BYTECODE_INVOKEDYNAMIC:
        return check_invoke_instruction(checker, instruction);
    case BYTECODE_NEW:
    case BYTECODE_ANEWARRAY:
    case BYTECODE_MULTIANEWARRAY:
    case BYTECODE_CHECKCAST:
    case BYTECODE_INSTANCEOF:
        return check_class_instruction(checker, instruction);
    case BYTECODE_NEWARRAY:
        return check_primitive_array(checker, instruction->index);
    case BYTECODE_ARRAYLENGTH:
        return pop_array(checker, opcode, "BCDFIJSZL[") && frame_push(checker, VTYPE_INT);
    case BYTECODE_ATHROW:
        return frame_pop(checker, checker->throwable_type);
    default:
        return pop_operands(checker, bytecode_table[opcode].pops) && push_result(checker, &bytecode_table[opcode]);
    }
}

bool check_instruction(struct checker *checker, const struct instruction *instruction) {
    const struct bytecode_info *info = &bytecode_table[instruction->opcode];
    if (instruction->traits & TRAIT_LOADS_LOCAL)
        return check_local(checker, instruction->index, operand_type(checker, *info->pushes)) &&
               frame_push(checker, checker->frame.locals[instruction->index]);
    if (instruction->traits & TRAIT_STORES_LOCAL)
        return check_store(checker, instruction->index, operand_type(checker, *info->pops));
    if (instruction->traits & TRAIT_SHUFFLES)
        return check_shuffle(checker, bytecode_shuffle(instruction->opcode));
    if (instruction->traits & (TRAIT_BRANCHES | TRAIT_SWITCHES))
        return check_jumps(checker, instruction);
    return check_by_opcode(checker, instruction);
}
