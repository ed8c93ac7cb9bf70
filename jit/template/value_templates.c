/* Constants, locals, the operand stack and arithmetic. Types come from the bytecode table. */
#include "jit/fast_paths.h"
#include "jit/template/templates.h"

static enum type popped_type(const struct emitter *emitter) {
    return operand_type(bytecode_table[emitter->instruction.opcode].pops[0]);
}

static enum type pushed_type(const struct emitter *emitter) {
    return operand_type(bytecode_table[emitter->instruction.opcode].pushes[0]);
}

static void nothing(struct emitter *emitter, int unused) {
    (void)emitter;
    (void)unused;
}

/* The variant is the opcode that pushes zero. */
static void small_constant(struct emitter *emitter, int zero_opcode) {
    int number = (int)emitter->instruction.opcode - zero_opcode;
    enum type type = pushed_type(emitter);
    union value value = {.j = number};
    if (type == TYPE_FLOAT)
        value.f = (float)number;
    else if (type == TYPE_DOUBLE)
        value.d = number;
    emitter_push_constant(emitter, value.j, slots_of(type));
}

static void immediate_constant(struct emitter *emitter, int width) {
    emitter_push_copy(emitter, emitter_immediate(emitter, 1, width), 1);
}

static void pool_value(struct emitter *emitter, int slots) {
    emitter_push_copy(emitter, emitter_site_bits(emitter), (uint32_t)slots);
}

static void pool_object(struct emitter *emitter, int unused) {
    (void)unused;
    struct operand root = emitter_load_unless_constant(emitter, emitter_site_pointer(emitter), REGISTER_SPARE);
    emitter_push_copy(emitter, at_pointer(root, 0), 1);
}

static void load_local(struct emitter *emitter, int unused) {
    (void)unused;
    emitter_push_local(emitter, slots_of(pushed_type(emitter)));
}

static void store_local(struct emitter *emitter, int unused) {
    (void)unused;
    emitter_pop_local(emitter, slots_of(popped_type(emitter)));
}

static void increment_local(struct emitter *emitter, int unused) {
    (void)unused;
    bool is_wide = emitter->instruction.is_wide;
    emitter->in_use = 0;
    emitter_push_local(emitter, 1);
    emitter->in_use = 0;
    enum machine_register value = emitter_pop_writable(emitter, 1);
    struct operand step = emitter_immediate(emitter, is_wide ? 4 : 2, is_wide ? WIDTH_16 : WIDTH_8);
    emit_operation(emitter->code, OPERATION_ADD, WIDTH_32, in(value), step);
    emitter_push_register(emitter, value, 1);
    emitter_pop_local(emitter, 1);
}

static void shuffle(struct emitter *emitter, int unused) {
    (void)unused;
    emitter_shuffle(emitter, bytecode_shuffle(emitter->instruction.opcode));
}

static void float_remainder(struct emitter *emitter, enum type type) {
    struct operand right = emitter_pop_any(emitter, slots_of(type));
    struct operand left = emitter_pop_any(emitter, slots_of(type));
    emitter_store_all(emitter);
    emit_leaf_call(emitter->code, type == TYPE_FLOAT ? RUNTIME_FLOAT_REMAINDER : RUNTIME_DOUBLE_REMAINDER,
                   RUNTIME_ARGUMENTS(left, right));
    emitter_push_result(emitter, slots_of(type));
}

static void float_arithmetic(struct emitter *emitter, enum operation operation, enum type type) {
    enum machine_register right = emitter_pop_float(emitter, slots_of(type));
    enum machine_register left = emitter_pop_writable_float(emitter, slots_of(type));
    emit_float_operation(emitter->code, operation, register_width(type), left, in(right));
    emitter_push_register(emitter, left, slots_of(type));
}

static struct operand pop_divisor(struct emitter *emitter, enum type type) {
    const struct item *item = &emitter->items[emitter->depth - slots_of(type)];
    bool may_be_zero = item->kind != ITEM_CONSTANT || item->value == 0;
    struct operand divisor = in(emitter_pop_register(emitter, slots_of(type)));
    if (may_be_zero)
        emit_compare_and_branch(emitter->code, register_width(type), divisor, IF_EQUAL, constant(0),
                                emitter_throw_path(emitter, RUNTIME_THROW_DIVISION, NO_ARGUMENTS));
    return divisor;
}

static void arithmetic(struct emitter *emitter, int operation) {
    enum type type = pushed_type(emitter);
    if (type_is_floating(type) && operation == OPERATION_REMAINDER) {
        float_remainder(emitter, type);
        return;
    }
    if (type_is_floating(type)) {
        float_arithmetic(emitter, operation, type);
        return;
    }
    bool divides = operation == OPERATION_DIVIDE || operation == OPERATION_REMAINDER;
    enum type right_type = operand_type(bytecode_table[emitter->instruction.opcode].pops[1]);
    struct operand right = divides ? pop_divisor(emitter, type) : emitter_pop_integer(emitter, slots_of(right_type));
    enum machine_register left = emitter_pop_writable(emitter, slots_of(type));
    emit_operation(emitter->code, operation, register_width(type), in(left), right);
    emitter_push_register(emitter, left, slots_of(type));
}

static void negate(struct emitter *emitter, int unused) {
    (void)unused;
    enum type type = pushed_type(emitter);
    enum machine_register value;
    if (type_is_floating(type)) {
        value = emitter_pop_writable_float(emitter, slots_of(type));
        emit_float_negate(emitter->code, register_width(type), value);
    } else {
        value = emitter_pop_writable(emitter, slots_of(type));
        emit_negate(emitter->code, register_width(type), value);
    }
    emitter_push_register(emitter, value, slots_of(type));
}

static void convert_integer(struct emitter *emitter, int to) {
    enum machine_register value = emitter_pop_writable(emitter, slots_of(popped_type(emitter)));
    if (to == TYPE_LONG)
        emit_sign_extend(emitter->code, WIDTH_32, value, in(value));
    else
        emit_narrow(emitter->code, to, value);
    emitter_push_register(emitter, value, slots_of(to));
}

static void convert_floating(struct emitter *emitter, int unused) {
    (void)unused;
    enum type from = popped_type(emitter);
    enum type to = pushed_type(emitter);
    enum machine_register value = type_is_floating(from) ? emitter_pop_float(emitter, slots_of(from))
                                                         : emitter_pop_register(emitter, slots_of(from));
    enum machine_register result =
        type_is_floating(to) ? emitter_new_float_register(emitter) : emitter_new_register(emitter);
    emit_convert(emitter->code, to, result, from, value);
    emitter_push_register(emitter, result, slots_of(to));
}

static void order_longs(struct emitter *emitter, int unused) {
    (void)unused;
    struct operand right = emitter_pop_integer(emitter, 2);
    enum machine_register left = emitter_pop_register(emitter, 2);
    enum machine_register result = emitter_new_register(emitter);
    emit_compare(emitter->code, WIDTH_64, in(left), right);
    emit_set_order(emitter->code, result);
    emitter_push_register(emitter, result, 1);
}

static void order_floats(struct emitter *emitter, int if_unordered) {
    enum type type = popped_type(emitter);
    enum machine_register right = emitter_pop_float(emitter, slots_of(type));
    enum machine_register left = emitter_pop_float(emitter, slots_of(type));
    enum machine_register result = emitter_new_register(emitter);
    emit_float_order(emitter->code, register_width(type), result, left, right, if_unordered);
    emitter_push_register(emitter, result, 1);
}

const struct template value_templates[256] = {
    [BYTECODE_NOP] = {nothing, 0},
    [QUICK_SKIP] = {nothing, 0},
    [BYTECODE_ACONST_NULL] = {small_constant, BYTECODE_ACONST_NULL},
    [BYTECODE_ICONST_M1... BYTECODE_ICONST_5] = {small_constant, BYTECODE_ICONST_0},
    [BYTECODE_LCONST_0... BYTECODE_LCONST_1] = {small_constant, BYTECODE_LCONST_0},
    [BYTECODE_FCONST_0... BYTECODE_FCONST_2] = {small_constant, BYTECODE_FCONST_0},
    [BYTECODE_DCONST_0... BYTECODE_DCONST_1] = {small_constant, BYTECODE_DCONST_0},
    [BYTECODE_BIPUSH] = {immediate_constant, WIDTH_8},
    [BYTECODE_SIPUSH] = {immediate_constant, WIDTH_16},
    [QUICK_LDC_VALUE... QUICK_LDC_W_VALUE] = {pool_value, 1},
    [QUICK_LDC2_W_VALUE] = {pool_value, 2},
    [QUICK_LDC_OBJECT... QUICK_LDC_W_OBJECT] = {pool_object, 0},
    [BYTECODE_ILOAD... BYTECODE_ALOAD_3] = {load_local, 0},
    [BYTECODE_ISTORE... BYTECODE_ASTORE_3] = {store_local, 0},
    [BYTECODE_IINC] = {increment_local, 0},
    [BYTECODE_POP... BYTECODE_SWAP] = {shuffle, 0},
    [BYTECODE_IADD... BYTECODE_DADD] = {arithmetic, OPERATION_ADD},
    [BYTECODE_ISUB... BYTECODE_DSUB] = {arithmetic, OPERATION_SUBTRACT},
    [BYTECODE_IMUL... BYTECODE_DMUL] = {arithmetic, OPERATION_MULTIPLY},
    [BYTECODE_IDIV... BYTECODE_DDIV] = {arithmetic, OPERATION_DIVIDE},
    [BYTECODE_IREM... BYTECODE_DREM] = {arithmetic, OPERATION_REMAINDER},
    [BYTECODE_INEG... BYTECODE_DNEG] = {negate, 0},
    [BYTECODE_ISHL... BYTECODE_LSHL] = {arithmetic, OPERATION_SHIFT_LEFT},
    [BYTECODE_ISHR... BYTECODE_LSHR] = {arithmetic, OPERATION_SHIFT_RIGHT},
    [BYTECODE_IUSHR... BYTECODE_LUSHR] = {arithmetic, OPERATION_SHIFT_RIGHT_UNSIGNED},
    [BYTECODE_IAND... BYTECODE_LAND] = {arithmetic, OPERATION_AND},
    [BYTECODE_IOR... BYTECODE_LOR] = {arithmetic, OPERATION_OR},
    [BYTECODE_IXOR... BYTECODE_LXOR] = {arithmetic, OPERATION_XOR},
    [BYTECODE_I2L] = {convert_integer, TYPE_LONG},
    [BYTECODE_L2I] = {convert_integer, TYPE_INT},
    [BYTECODE_I2B] = {convert_integer, TYPE_BYTE},
    [BYTECODE_I2C] = {convert_integer, TYPE_CHAR},
    [BYTECODE_I2S] = {convert_integer, TYPE_SHORT},
    [BYTECODE_I2F... BYTECODE_I2D] = {convert_floating, 0},
    [BYTECODE_L2F... BYTECODE_D2F] = {convert_floating, 0},
    [BYTECODE_LCMP] = {order_longs, 0},
    [BYTECODE_FCMPL] = {order_floats, -1},
    [BYTECODE_FCMPG] = {order_floats, 1},
    [BYTECODE_DCMPL] = {order_floats, -1},
    [BYTECODE_DCMPG] = {order_floats, 1},
};
