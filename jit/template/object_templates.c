/* Fields, arrays, allocation, type tests and monitors. A null object faults at its first access. */
#include "jit/fast_paths.h"
#include "jit/template/templates.h"

void template_push_from_heap(struct emitter *emitter, enum type type, struct operand address) {
    enum machine_register value =
        type_is_floating(type) ? emitter_new_float_register(emitter) : emitter_new_register(emitter);
    emit_load_value(emitter->code, type, value, address);
    emitter_push_register(emitter, value, slots_of(type));
}

static struct operand field_address(struct emitter *emitter, enum machine_register object) {
    struct operand offset = emitter_load_unless_constant(emitter, emitter_site_detail(emitter), REGISTER_SPARE);
    return at_indexed(object, offset.reg, 0, offset.value);
}

static enum machine_register load_mirror(struct emitter *emitter, bool is_store) {
    enum machine_register mirror = emitter_new_register(emitter);
    struct operand root = emitter_load_unless_constant(emitter, emitter_site_pointer(emitter), mirror);
    if (root.kind == OPERAND_CONSTANT)
        root.value &= ~SITE_VOLATILE;
    else if (is_store)
        emit_operation(emitter->code, OPERATION_AND, WIDTH_32, root, constant(~SITE_VOLATILE));
    emit_move(emitter->code, WIDTH_64, in(mirror), at_pointer(root, 0));
    return mirror;
}

static void fence_if_volatile(struct emitter *emitter) {
    struct operand pointer = emitter_site_pointer(emitter);
    if (pointer.kind == OPERAND_CONSTANT) {
        if (pointer.value & SITE_VOLATILE)
            emit_fence(emitter->code);
        return;
    }
    struct label done = label_new_near(emitter->code);
    emit_test(emitter->code, WIDTH_8, pointer, constant(SITE_VOLATILE));
    emit_branch(emitter->code, IF_EQUAL, done);
    emit_fence(emitter->code);
    label_bind(emitter->code, done);
}

/* The variants of the field templates are shapes, from QUICK_FIELD_SHAPES upwards for a static field. */
static void load_field(struct emitter *emitter, int variant) {
    enum machine_register object =
        variant < QUICK_FIELD_SHAPES ? emitter_pop_register(emitter, 1) : load_mirror(emitter, false);
    template_push_from_heap(emitter, quick_load_types[variant % QUICK_FIELD_SHAPES], field_address(emitter, object));
}

static void load_referent(struct emitter *emitter, int unused) {
    (void)unused;
    enum machine_register referent = emitter_pop_writable(emitter, 1);
    emit_move(emitter->code, WIDTH_32, in(referent), field_address(emitter, referent));
    emit_log_snapshot(emitter->code, in(referent));
    emit_decode_reference(emitter->code, referent);
    emitter_push_register(emitter, referent, 1);
}

static void store_field(struct emitter *emitter, int variant) {
    enum type type = quick_store_types[variant % QUICK_FIELD_SHAPES];
    struct operand value = emitter_pop_any(emitter, slots_of(type));
    enum machine_register object =
        variant < QUICK_FIELD_SHAPES ? emitter_pop_register(emitter, 1) : load_mirror(emitter, true);
    emit_store_value(emitter->code, type, field_address(emitter, object), value);
    fence_if_volatile(emitter);
}

/* Pops an index and an array, and checks the one against the other. */
static struct operand pop_element(struct emitter *emitter, enum type type) {
    const struct item *top = &emitter->items[emitter->depth - 1];
    bool is_small_constant = top->kind == ITEM_CONSTANT && top->value <= UINT16_MAX;
    struct operand index = is_small_constant ? emitter_pop_any(emitter, 1) : in(emitter_pop_register(emitter, 1));
    enum machine_register array = emitter_pop_register(emitter, 1);
    emit_compare_and_branch(emitter->code, WIDTH_32, at(array, ARRAY_LENGTH_OFFSET), IF_BELOW_OR_EQUAL, index,
                            emitter_throw_path(emitter, RUNTIME_THROW_INDEX, RUNTIME_ARGUMENTS(in(array), index)));
    uint32_t shift = type_table[type].size_shift;
    return at_indexed(array, index.reg, is_small_constant ? 0 : shift,
                      array_base_offset(type) + (index.value << shift));
}

static void load_element(struct emitter *emitter, int type) {
    template_push_from_heap(emitter, type, pop_element(emitter, type));
}

static void store_element(struct emitter *emitter, int type) {
    struct operand value = emitter_pop_any(emitter, slots_of(type));
    emit_store_value(emitter->code, type, pop_element(emitter, type), value);
}

/* One instruction serves byte and boolean arrays, and a boolean keeps only its lowest bit. */
static void store_byte_element(struct emitter *emitter, int unused) {
    const struct item *top = &emitter->items[emitter->depth - 1];
    (void)unused;
    if (top->kind == ITEM_CONSTANT && top->value <= 1) {
        store_element(emitter, TYPE_BYTE);
        return;
    }
    enum machine_register value = emitter_pop_writable(emitter, 1);
    struct operand element = pop_element(emitter, TYPE_BYTE);
    struct label store = label_new_near(emitter->code);
    emit_load_class(emitter->code, REGISTER_SCRATCH, element.reg);
    emit_compare_and_branch(emitter->code, WIDTH_8, AT_FIELD(REGISTER_SCRATCH, class, element_type), IF_EQUAL,
                            constant(TYPE_BYTE), store);
    emit_narrow(emitter->code, TYPE_BOOLEAN, value);
    label_bind(emitter->code, store);
    emit_store_value(emitter->code, TYPE_BYTE, element, in(value));
}

static void store_reference_element(struct emitter *emitter, int unused) {
    struct assembler *code = emitter->code;
    (void)unused;
    if (emitter->items[emitter->depth - 1].kind == ITEM_CONSTANT) {
        store_element(emitter, TYPE_REFERENCE);
        return;
    }
    enum machine_register value = emitter_pop_register(emitter, 1);
    struct operand element = pop_element(emitter, TYPE_REFERENCE);
    struct label store = label_new_near(code);
    emit_compare_and_branch(code, WIDTH_64, in(value), IF_EQUAL, constant(0), store);
    emit_load_class(code, REGISTER_SPARE, element.reg);
    emit_move(code, WIDTH_64, in(REGISTER_SPARE), AT_FIELD(REGISTER_SPARE, class, component));
    emit_load_class(code, REGISTER_TEMPORARY, value);
    emit_subtype_check(code, REGISTER_TEMPORARY, in(REGISTER_SPARE),
                       emitter_throw_path(emitter, RUNTIME_THROW_ARRAY_STORE, RUNTIME_ARGUMENTS(in(value))));
    label_bind(code, store);
    emit_store_value(code, TYPE_REFERENCE, element, in(value));
}

static void length_of_array(struct emitter *emitter, int unused) {
    (void)unused;
    template_push_from_heap(emitter, TYPE_INT, at(emitter_pop_register(emitter, 1), ARRAY_LENGTH_OFFSET));
}

static struct operand site_class(struct emitter *emitter) {
    return emitter_load_unless_constant(emitter, emitter_site_pointer(emitter), REGISTER_SPARE);
}

static void new_instance(struct emitter *emitter, int unused) {
    (void)unused;
    emitter_store_all(emitter);
    enum machine_register result = emitter_new_register(emitter);
    struct operand class = site_class(emitter);
    struct slow_path slow = emitter_call_path(emitter, RUNTIME_NEW_INSTANCE, RUNTIME_ARGUMENTS(class), result);
    emit_allocate_instance(emitter->code, result, class, REGISTER_TEMPORARY, slow.entry);
    label_bind(emitter->code, slow.resume);
    emitter_push_register(emitter, result, 1);
}

static struct operand primitive_array_class(struct emitter *emitter) {
    if (!emitter_interprets(emitter))
        return address_of(engine_tables->primitive_arrays[emitter->instruction.index]);
    emit_move(emitter->code, WIDTH_8, in(REGISTER_SPARE), at(REGISTER_INSTRUCTION, 1));
    emit_move(emitter->code, WIDTH_64, in(REGISTER_SPARE),
              at_indexed(NO_REGISTER, REGISTER_SPARE, 3, address_of(engine_tables->primitive_arrays).value));
    return in(REGISTER_SPARE);
}

static void new_array(struct emitter *emitter, int is_primitive) {
    struct operand length = emitter_pop_integer(emitter, 1);
    emitter_store_all(emitter);
    enum machine_register result = emitter_new_register(emitter);
    struct operand class = is_primitive ? primitive_array_class(emitter) : site_class(emitter);
    struct slow_path slow = emitter_call_path(emitter, RUNTIME_NEW_ARRAY, RUNTIME_ARGUMENTS(class, length), result);
    emit_allocate_array(emitter->code, result, class, length, REGISTER_TEMPORARY, slow.entry);
    label_bind(emitter->code, slow.resume);
    emitter_push_register(emitter, result, 1);
}

static void new_multi_array(struct emitter *emitter, int unused) {
    (void)unused;
    emitter_store_all(emitter);
    emit_address(emitter->code, REGISTER_SPARE, emitter_slot_address(emitter, emitter->depth - 1));
    emitter_call_runtime(emitter, RUNTIME_NEW_MULTI_ARRAY, RUNTIME_ARGUMENTS(in(REGISTER_SPARE)));
    if (emitter_interprets(emitter)) {
        emit_move(emitter->code, WIDTH_8, in(REGISTER_SPARE), at(REGISTER_INSTRUCTION, 3));
        emit_address(emitter->code, REGISTER_STACK, at_indexed(REGISTER_STACK, REGISTER_SPARE, 3, 0));
    } else {
        emitter_reset(emitter, emitter->depth - (uint32_t)emitter->instruction.value);
    }
    emitter_push_result(emitter, 1);
}

static void check_cast(struct emitter *emitter, int unused) {
    (void)unused;
    enum machine_register object = emitter_pop_register(emitter, 1);
    struct label done = label_new_near(emitter->code);
    emit_compare_and_branch(emitter->code, WIDTH_64, in(object), IF_EQUAL, constant(0), done);
    struct operand class = site_class(emitter);
    emit_load_class(emitter->code, REGISTER_TEMPORARY, object);
    emit_subtype_check(emitter->code, REGISTER_TEMPORARY, class,
                       emitter_throw_path(emitter, RUNTIME_THROW_CAST, RUNTIME_ARGUMENTS(in(object), class)));
    label_bind(emitter->code, done);
    emitter_push_register(emitter, object, 1);
}

static void instance_of(struct emitter *emitter, int unused) {
    (void)unused;
    enum machine_register object = emitter_pop_register(emitter, 1);
    enum machine_register result = emitter_new_register(emitter);
    struct label done = label_new_near(emitter->code);
    emit_move(emitter->code, WIDTH_32, in(result), constant(0));
    emit_compare_and_branch(emitter->code, WIDTH_64, in(object), IF_EQUAL, constant(0), done);
    struct operand class = site_class(emitter);
    emit_load_class(emitter->code, REGISTER_TEMPORARY, object);
    emit_subtype_check(emitter->code, REGISTER_TEMPORARY, class, done);
    emit_move(emitter->code, WIDTH_32, in(result), constant(1));
    label_bind(emitter->code, done);
    emitter_push_register(emitter, result, 1);
}

/* The runtime gives the object back, as it may have moved. */
static void lock(struct emitter *emitter, enum machine_register object) {
    struct slow_path slow = emitter_call_path(emitter, RUNTIME_ENTER_MONITOR, RUNTIME_ARGUMENTS(in(object)), object);
    emit_lock(emitter->code, object, REGISTER_TEMPORARY, REGISTER_SPARE, slow.entry);
    label_bind(emitter->code, slow.resume);
}

static void unlock(struct emitter *emitter, enum machine_register object) {
    struct slow_path slow =
        emitter_call_path(emitter, RUNTIME_EXIT_MONITOR, RUNTIME_ARGUMENTS(in(object)), NO_REGISTER);
    emit_unlock(emitter->code, object, REGISTER_TEMPORARY, REGISTER_SPARE, slow.entry);
    label_bind(emitter->code, slow.resume);
}

static void use_monitor(struct emitter *emitter, int enters) {
    emitter_store_all(emitter);
    enum machine_register object = emitter_pop_register(emitter, 1);
    if (enters)
        lock(emitter, object);
    else
        unlock(emitter, object);
}

/* Runs `emit` if the method is synchronized, which the interpreter must ask as it runs. */
static void if_synchronized(struct emitter *emitter, void (*emit)(struct emitter *emitter, enum machine_register reg)) {
    if (!emitter_interprets(emitter) && !emitter->body->is_synchronized)
        return;
    emitter_store_all(emitter);
    struct label done = label_new(emitter->code);
    if (emitter_interprets(emitter)) {
        emit_move(emitter->code, WIDTH_64, in(REGISTER_TEMPORARY), at_frame_word(FRAME_BODY));
        emit_compare_and_branch(emitter->code, WIDTH_8, AT_FIELD(REGISTER_TEMPORARY, body, is_synchronized), IF_EQUAL,
                                constant(0), done);
    }
    emit(emitter, emitter_new_register(emitter));
    label_bind(emitter->code, done);
}

static void load_method_lock(struct emitter *emitter, enum machine_register object) {
    struct assembler *code = emitter->code;
    if (!emitter_interprets(emitter)) {
        const struct method *method = emitter->body->method;
        emit_move(code, WIDTH_64, in(object),
                  method_is_static(method) ? at_pointer(address_of(method->holder->mirror), 0)
                                           : emitter_local_address(0));
        return;
    }
    struct label done = label_new_near(code);
    emit_move(code, WIDTH_64, in(object), emitter_local_address(0));
    emit_move(code, WIDTH_64, in(REGISTER_TEMPORARY), AT_FIELD(REGISTER_TEMPORARY, body, method));
    emit_test(code, WIDTH_8, AT_FIELD(REGISTER_TEMPORARY, method, access), constant(ACC_STATIC));
    emit_branch(code, IF_EQUAL, done);
    emit_move(code, WIDTH_64, in(object), AT_FIELD(REGISTER_TEMPORARY, method, holder));
    emit_move(code, WIDTH_64, in(object), AT_FIELD(object, class, mirror));
    emit_move(code, WIDTH_64, in(object), at(object, 0));
    label_bind(code, done);
}

static void lock_method(struct emitter *emitter, enum machine_register object) {
    load_method_lock(emitter, object);
    lock(emitter, object);
    emit_move(emitter->code, WIDTH_64, at_frame_word(FRAME_LOCKED_OBJECT), in(object));
}

static void unlock_method(struct emitter *emitter, enum machine_register object) {
    emit_move(emitter->code, WIDTH_64, in(object), at_frame_word(FRAME_LOCKED_OBJECT));
    unlock(emitter, object);
}

void template_lock_method(struct emitter *emitter) {
    if_synchronized(emitter, lock_method);
}

void template_unlock_method(struct emitter *emitter) {
    if_synchronized(emitter, unlock_method);
}

#define FIELD_TEMPLATES(first, function, base)                                                                      \
    [(first)] = {function, (base)}, [(first) + 1] = {function, (base) + 1}, [(first) + 2] = {function, (base) + 2}, \
    [(first) + 3] = {function, (base) + 3}, [(first) + 4] = {function, (base) + 4},                                 \
    [(first) + 5] = {function, (base) + 5}

const struct template object_templates[256] = {
    FIELD_TEMPLATES(QUICK_GETFIELD, load_field, 0),
    FIELD_TEMPLATES(QUICK_PUTFIELD, store_field, 0),
    FIELD_TEMPLATES(QUICK_GETSTATIC, load_field, QUICK_FIELD_SHAPES),
    FIELD_TEMPLATES(QUICK_PUTSTATIC, store_field, QUICK_FIELD_SHAPES),
    [QUICK_GET_REFERENT] = {load_referent, 0},
    [BYTECODE_IALOAD] = {load_element, TYPE_INT},
    [BYTECODE_LALOAD] = {load_element, TYPE_LONG},
    [BYTECODE_FALOAD] = {load_element, TYPE_FLOAT},
    [BYTECODE_DALOAD] = {load_element, TYPE_DOUBLE},
    [BYTECODE_AALOAD] = {load_element, TYPE_REFERENCE},
    [BYTECODE_BALOAD] = {load_element, TYPE_BYTE},
    [BYTECODE_CALOAD] = {load_element, TYPE_CHAR},
    [BYTECODE_SALOAD] = {load_element, TYPE_SHORT},
    [BYTECODE_IASTORE] = {store_element, TYPE_INT},
    [BYTECODE_LASTORE] = {store_element, TYPE_LONG},
    [BYTECODE_FASTORE] = {store_element, TYPE_FLOAT},
    [BYTECODE_DASTORE] = {store_element, TYPE_DOUBLE},
    [BYTECODE_AASTORE] = {store_reference_element, 0},
    [BYTECODE_BASTORE] = {store_byte_element, 0},
    [BYTECODE_CASTORE] = {store_element, TYPE_CHAR},
    [BYTECODE_SASTORE] = {store_element, TYPE_SHORT},
    [BYTECODE_ARRAYLENGTH] = {length_of_array, 0},
    [QUICK_NEW] = {new_instance, 0},
    [BYTECODE_NEWARRAY] = {new_array, true},
    [QUICK_ANEWARRAY] = {new_array, false},
    [BYTECODE_MULTIANEWARRAY] = {new_multi_array, 0},
    [QUICK_CHECKCAST] = {check_cast, 0},
    [QUICK_INSTANCEOF] = {instance_of, 0},
    [BYTECODE_MONITORENTER] = {use_monitor, true},
    [BYTECODE_MONITOREXIT] = {use_monitor, false},
};
