/* Integer and floating-point arithmetic, with Java's results where the processor's differ. */
#include "jit/x64/encoding.h"

/* The opcode extensions of the arithmetic group. */
enum group { GROUP_ADD = 0, GROUP_OR = 1, GROUP_AND = 4, GROUP_SUBTRACT = 5, GROUP_XOR = 6, GROUP_COMPARE = 7 };

static struct operand through_scratch(struct assembler *code, enum width width, struct operand operand) {
    emit_move(code, width, in(REGISTER_SCRATCH), operand);
    return in(REGISTER_SCRATCH);
}

/* Gives a constant the sign that its width implies, or puts it in a register if no immediate can hold it. */
static struct operand encodable(struct assembler *code, enum width width, struct operand operand) {
    if (operand.kind != OPERAND_CONSTANT)
        return operand;
    if (width != WIDTH_64)
        return constant((int32_t)operand.value);
    return fits_32_bits(operand.value) ? operand : through_scratch(code, width, operand);
}

static void encode_group(struct assembler *code, enum group group, enum width width, struct operand to,
                         struct operand from) {
    from = encodable(code, width, from);
    if (from.kind == OPERAND_CONSTANT) {
        bool is_short = width != WIDTH_8 && fits_8_bits(from.value);
        encode_sized(code, width, is_short ? 0x82 : 0x80, group, to);
        encode_bytes(code, (uint64_t)from.value, is_short ? 1 : 1U << MIN(width, WIDTH_32));
    } else if (to.kind == OPERAND_REGISTER) {
        encode_sized(code, width, group << 3 | 2, to.reg, from);
    } else {
        if (from.kind == OPERAND_MEMORY)
            from = through_scratch(code, width, from);
        encode_sized(code, width, group << 3, from.reg, to);
    }
}

static void multiply(struct assembler *code, enum width width, enum machine_register to, struct operand from) {
    from = encodable(code, width, from);
    if (from.kind != OPERAND_CONSTANT) {
        encode(code, 0, wide_if_64(width), 0x0faf, to, from);
        return;
    }
    encode(code, 0, wide_if_64(width), fits_8_bits(from.value) ? 0x6b : 0x69, to, in(to));
    encode_bytes(code, (uint64_t)from.value, fits_8_bits(from.value) ? 1 : 4);
}

/* idiv traps on MIN_VALUE / -1, so -1 is taken apart. */
static void divide(struct assembler *code, bool is_remainder, enum width width, enum machine_register to,
                   struct operand divisor) {
    ASSERT(divisor.kind != OPERAND_CONSTANT && divisor.reg != RAX && divisor.reg != RDX, "idiv uses rax and rdx");
    struct label ordinary = label_new_near(code);
    struct label done = label_new_near(code);
    emit_compare_and_branch(code, width, divisor, IF_NOT_EQUAL, constant(-1), ordinary);
    if (is_remainder)
        emit_move(code, WIDTH_32, in(to), constant(0));
    else
        emit_negate(code, width, to);
    emit_branch(code, ALWAYS, done);
    label_bind(code, ordinary);
    emit_move(code, width, in(RAX), in(to));
    encode_bytes(code, width == WIDTH_64 ? 0x9948 : 0x99, width == WIDTH_64 ? 2 : 1); /* cqo or cdq */
    encode_sized(code, width, 0xf6, 7, divisor);
    emit_move(code, width, in(to), in(is_remainder ? RDX : RAX));
    label_bind(code, done);
}

static void shift(struct assembler *code, uint32_t extension, uint32_t bmi_prefix, enum width width,
                  enum machine_register to, struct operand count) {
    if (count.kind == OPERAND_CONSTANT) {
        encode_sized(code, width, 0xc0, extension, in(to));
        encode_byte(code, (uint32_t)count.value & (width == WIDTH_64 ? 63 : 31));
    } else if (processor.has_bmi2) {
        if (count.kind == OPERAND_MEMORY)
            count = through_scratch(code, WIDTH_32, count);
        encode_vex(code, bmi_prefix, wide_if_64(width), 0x0f38f7, to, count.reg, in(to));
    } else {
        /* The count must be in cl, so rcx waits in the scratch register. */
        emit_move(code, WIDTH_64, in(RAX), in(RCX));
        emit_move(code, WIDTH_32, in(RCX), count);
        encode_sized(code, width, 0xd2, extension, in(to == RCX ? RAX : to));
        emit_move(code, WIDTH_64, in(RCX), in(RAX));
    }
}

void emit_operation(struct assembler *code, enum operation operation, enum width width, struct operand to,
                    struct operand from) {
    static const enum group groups[] = {[OPERATION_ADD] = GROUP_ADD,
                                        [OPERATION_SUBTRACT] = GROUP_SUBTRACT,
                                        [OPERATION_AND] = GROUP_AND,
                                        [OPERATION_OR] = GROUP_OR,
                                        [OPERATION_XOR] = GROUP_XOR};
    switch (operation) {
    case OPERATION_MULTIPLY:
        multiply(code, width, to.reg, from);
        break;
    case OPERATION_DIVIDE:
    case OPERATION_REMAINDER:
        divide(code, operation == OPERATION_REMAINDER, width, to.reg, from);
        break;
    case OPERATION_SHIFT_LEFT:
        shift(code, 4, PREFIX_16, width, to.reg, from);
        break;
    case OPERATION_SHIFT_RIGHT:
        shift(code, 7, PREFIX_FLOAT, width, to.reg, from);
        break;
    case OPERATION_SHIFT_RIGHT_UNSIGNED:
        shift(code, 5, PREFIX_DOUBLE, width, to.reg, from);
        break;
    default:
        encode_group(code, groups[operation], width, to, from);
    }
}

void emit_negate(struct assembler *code, enum width width, enum machine_register reg) {
    encode_sized(code, width, 0xf6, 3, in(reg));
}

void emit_compare(struct assembler *code, enum width width, struct operand left, struct operand right) {
    if (left.kind == OPERAND_REGISTER && right.kind == OPERAND_CONSTANT && right.value == 0)
        emit_test(code, width, left, left);
    else
        encode_group(code, GROUP_COMPARE, width, left, right);
}

void emit_test(struct assembler *code, enum width width, struct operand left, struct operand right) {
    right = encodable(code, width, right);
    if (right.kind == OPERAND_REGISTER) {
        encode_sized(code, width, 0x84, right.reg, left);
        return;
    }
    encode_sized(code, width, 0xf6, 0, left);
    encode_bytes(code, (uint64_t)right.value, 1U << MIN(width, WIDTH_32));
}

static void set_byte(struct assembler *code, enum condition_code condition, enum machine_register to) {
    encode(code, 0, ENCODE_BYTE_OPERAND, 0x0f90U + condition, 0, in(to));
}

void emit_set(struct assembler *code, enum condition_code condition, enum machine_register to) {
    set_byte(code, condition, to);
    emit_move(code, WIDTH_8, in(to), in(to));
}

static void set_difference(struct assembler *code, enum machine_register to, enum condition_code plus,
                           enum condition_code minus) {
    set_byte(code, plus, to);
    set_byte(code, minus, REGISTER_SCRATCH);
    encode_group(code, GROUP_SUBTRACT, WIDTH_8, in(to), in(REGISTER_SCRATCH));
    emit_sign_extend(code, WIDTH_8, to, in(to));
}

void emit_set_order(struct assembler *code, enum machine_register to) {
    set_difference(code, to, IF_GREATER, IF_LESS);
}

static uint32_t scalar_prefix(enum width width) {
    return width == WIDTH_64 ? PREFIX_DOUBLE : PREFIX_FLOAT;
}

void emit_float_operation(struct assembler *code, enum operation operation, enum width width, enum machine_register to,
                          struct operand from) {
    static const uint16_t opcodes[] = {[OPERATION_ADD] = 0x0f58,
                                       [OPERATION_SUBTRACT] = 0x0f5c,
                                       [OPERATION_MULTIPLY] = 0x0f59,
                                       [OPERATION_DIVIDE] = 0x0f5e,
                                       [OPERATION_SQUARE_ROOT] = 0x0f51};
    encode(code, scalar_prefix(width), 0, opcodes[operation], to, from);
}

void emit_float_negate(struct assembler *code, enum width width, enum machine_register reg) {
    emit_move(code, width, in(REGISTER_FLOAT_SCRATCH), constant(width == WIDTH_64 ? INT64_MIN : INT32_MIN));
    encode(code, 0, 0, 0x0f57, reg, in(REGISTER_FLOAT_SCRATCH));
}

/* Sets the unsigned conditions; an unordered result also counts as below and as equal. */
void emit_float_compare(struct assembler *code, enum width width, enum machine_register left, struct operand right) {
    encode(code, width == WIDTH_64 ? PREFIX_16 : 0, 0, 0x0f2e, left, right);
}

void emit_float_order(struct assembler *code, enum width width, enum machine_register to, enum machine_register left,
                      enum machine_register right, int32_t if_unordered) {
    if (if_unordered < 0) {
        emit_float_compare(code, width, left, in(right));
        set_difference(code, to, IF_ABOVE, IF_BELOW);
    } else {
        emit_float_compare(code, width, right, in(left));
        set_difference(code, to, IF_BELOW, IF_ABOVE);
    }
}

static enum width width_of(enum type type) {
    return (enum width)type_table[type].size_shift;
}

/* The processor gives MIN_VALUE for NaN and for all that is out of range; Java wants 0, MIN_VALUE or MAX_VALUE. */
static void truncate_to_integer(struct assembler *code, enum width width, enum machine_register to,
                                enum width from_width, enum machine_register from) {
    struct label done = label_new_near(code);
    encode(code, scalar_prefix(from_width), wide_if_64(width), 0x0f2c, to, in(from));
    emit_compare_and_branch(code, width, in(to), IF_NO_OVERFLOW, constant(1), done);
    emit_move(code, WIDTH_64, in(REGISTER_FLOAT_SCRATCH), constant(0));
    emit_float_compare(code, from_width, from, in(REGISTER_FLOAT_SCRATCH));
    emit_move_if(code, IF_UNORDERED, width, to, constant(0));
    emit_branch(code, IF_BELOW_OR_EQUAL, done);
    encode_sized(code, width, 0xf6, 2, in(to)); /* not */
    label_bind(code, done);
}

void emit_convert(struct assembler *code, enum type to_type, enum machine_register to, enum type from_type,
                  enum machine_register from) {
    if (!register_is_float(to)) {
        truncate_to_integer(code, width_of(to_type), to, width_of(from_type), from);
        return;
    }
    /* Conversions keep the rest of their target, so they get a cleared one. */
    enum machine_register target = to == from ? REGISTER_FLOAT_SCRATCH : to;
    emit_move(code, WIDTH_64, in(target), constant(0));
    if (register_is_float(from))
        encode(code, scalar_prefix(width_of(from_type)), 0, 0x0f5a, target, in(from));
    else
        encode(code, scalar_prefix(width_of(to_type)), wide_if_64(width_of(from_type)), 0x0f2a, target, in(from));
    emit_move(code, WIDTH_64, in(to), in(target));
}
