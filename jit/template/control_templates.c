/* Branches, calls, returns and athrow, and the prologue of generated methods. */
#include "jit/fast_paths.h"
#include "jit/template/templates.h"

/* A larger frame could step over the stack's reserve, so it is checked before it is claimed. */
enum { LARGEST_UNCHECKED_FRAME = 4096, WORD = sizeof(uintptr_t) };

#define RECEIVER (argument_registers[0])

static void compare_and_branch(struct emitter *emitter, int condition) {
    const char *pops = bytecode_table[emitter->instruction.opcode].pops;
    struct operand right = pops[1] ? emitter_pop_integer(emitter, 1) : constant(0);
    enum machine_register left = emitter_pop_register(emitter, 1);
    emitter_store_stack(emitter);
    emit_compare(emitter->code, register_width(operand_type(pops[0])), in(left), right);
    emitter->tier->branch(emitter, condition);
}

static void jump(struct emitter *emitter, int unused) {
    (void)unused;
    emitter_store_stack(emitter);
    emitter->tier->branch(emitter, ALWAYS);
}

static void switch_on(struct emitter *emitter, int unused) {
    (void)unused;
    enum machine_register key = emitter_pop_writable(emitter, 1);
    emitter_store_stack(emitter);
    emitter->tier->switch_on(emitter, key);
}

static void return_value(struct emitter *emitter, int type) {
    template_unlock_method(emitter);
    if (type != TYPE_VOID)
        emit_move(emitter->code, WIDTH_64, in(REGISTER_RESULT), emitter_pop_any(emitter, slots_of(type)));
    if (type != TYPE_INT)
        emit_narrow(emitter->code, type, REGISTER_RESULT);
    emit_leave_frame(emitter->code);
    emit_return(emitter->code);
}

static void throw_object(struct emitter *emitter, int unused) {
    (void)unused;
    struct operand exception = emitter_pop_any(emitter, 1);
    emitter_save_position(emitter);
    emit_runtime_throw(emitter->code, RUNTIME_THROW, RUNTIME_ARGUMENTS(exception));
}

static void select_virtual(struct emitter *emitter) {
    struct operand index = emitter_load_unless_constant(emitter, emitter_site_detail(emitter), REGISTER_METHOD);
    if (index.kind == OPERAND_CONSTANT)
        index.value >>= SITE_INDEX_SHIFT;
    else
        emit_operation(emitter->code, OPERATION_SHIFT_RIGHT_UNSIGNED, WIDTH_32, index, constant(SITE_INDEX_SHIFT));
    emit_load_class(emitter->code, REGISTER_SCRATCH, RECEIVER);
    emit_move(emitter->code, WIDTH_64, in(REGISTER_METHOD),
              at_indexed(REGISTER_SCRATCH, index.reg, index.reg == NO_REGISTER ? 0 : 3,
                         (int64_t)offsetof(struct class, vtable) + index.value * WORD));
}

static void emit_interface_miss(struct emitter *emitter, const struct slow_path *path) {
    emit_move(emitter->code, WIDTH_64, in(REGISTER_TEMPORARY), path->arguments.operands[0]);
    emit_call(emitter->code, address_of(stubs.interface_miss));
    emit_branch(emitter->code, ALWAYS, path->resume);
}

static void select_interface(struct emitter *emitter) {
    struct assembler *code = emitter->code;
    struct operand site = emitter_load_unless_constant(emitter, emitter_site_pointer(emitter), REGISTER_TEMPORARY);
    struct slow_path *miss = emitter_add_slow_path(emitter, emit_interface_miss);
    miss->arguments = RUNTIME_ARGUMENTS(site);
    emit_load_class(code, REGISTER_SCRATCH, RECEIVER);
    emit_move(code, WIDTH_64, in(REGISTER_METHOD), at_pointer(site, offsetof(struct interface_site, cache)));
    emit_compare_and_branch(code, WIDTH_32, in(REGISTER_SCRATCH), IF_NOT_EQUAL, in(REGISTER_METHOD), miss->entry);
    emit_operation(code, OPERATION_SHIFT_RIGHT_UNSIGNED, WIDTH_64, in(REGISTER_METHOD), constant(32));
    label_bind(code, miss->resume);
}

/* The variant is the quick opcode's distance from the first call. */
static void call(struct emitter *emitter, int variant) {
    enum call_kind kind = variant / QUICK_RESULT_SIZES;
    if (kind == CALL_APPENDIX) {
        struct operand root = emitter_load_unless_constant(emitter, emitter_site_detail(emitter), REGISTER_SPARE);
        emitter_push_copy(emitter, at_pointer(root, 0), 1);
    }
    emitter->tier->begin_call(emitter, kind);
    if (kind == CALL_DIRECT)
        emit_touch(emitter->code, RECEIVER);
    if (kind == CALL_VIRTUAL)
        select_virtual(emitter);
    else if (kind == CALL_INTERFACE)
        select_interface(emitter);
    else
        emit_move(emitter->code, WIDTH_32, in(REGISTER_METHOD), emitter_site_pointer(emitter));
    emit_call(emitter->code, AT_FIELD(REGISTER_METHOD, method, entry));
    emitter->tier->end_call(emitter);
    emitter_push_result(emitter, (uint32_t)variant % QUICK_RESULT_SIZES);
}

static uint32_t register_argument_count(const struct body *body) {
    return MIN(body->method->argument_slots, ARGUMENT_REGISTER_COUNT);
}

/* The arguments come back from their slots, where a collector may have changed them. */
static void emit_entry_poll(struct emitter *emitter, const struct slow_path *path) {
    emitter_call_runtime(emitter, RUNTIME_ENTER_METHOD, NO_ARGUMENTS);
    for (uint32_t i = 0; i < register_argument_count(emitter->body); i++)
        emit_move(emitter->code, WIDTH_64, in(argument_registers[i]), emitter_local_address(i));
    emit_branch(emitter->code, ALWAYS, path->resume);
}

static void store_arguments(struct emitter *emitter) {
    int64_t count = emitter->body->method->argument_slots;
    for (int32_t i = 0; i < count; i++) {
        bool is_in_register = i < ARGUMENT_REGISTER_COUNT;
        emit_move(emitter->code, WIDTH_64, emitter_local_address(i),
                  is_in_register ? in(argument_registers[i]) : at_frame_word(2 + count - 1 - i));
        if (is_in_register)
            emitter_cache_local(emitter, argument_registers[i], i);
    }
}

void template_enter_method(struct emitter *emitter) {
    struct assembler *code = emitter->code;
    const struct body *body = emitter->body;
    bool is_large = body->frame_size > LARGEST_UNCHECKED_FRAME;
    struct operand bottom = at(REGISTER_FRAME, -(int64_t)body->frame_size);
    emitter->bci = BCI_ENTRY;
    assembler_mark(code, BCI_ENTRY);
    emit_enter_frame(code);
    emit_push(code, address_of(body));
    emit_address(code, REGISTER_STACK, is_large ? at(REGISTER_FRAME, -LARGEST_UNCHECKED_FRAME) : bottom);
    store_arguments(emitter);
    if (is_large)
        emit_address(code, REGISTER_SCRATCH, bottom);
    struct slow_path *poll = emitter_add_slow_path(emitter, emit_entry_poll);
    emit_compare_and_branch(code, WIDTH_64, in(is_large ? REGISTER_SCRATCH : REGISTER_STACK), IF_BELOW, AT_THREAD(poll),
                            poll->entry);
    label_bind(code, poll->resume);
    if (is_large)
        emit_address(code, REGISTER_STACK, bottom);
    template_lock_method(emitter);
}

#define CALL_TEMPLATES(first)                                                                               \
    [(first)] = {call, (first)-QUICK_CALL_STATIC}, [(first) + 1] = {call, (first) + 1 - QUICK_CALL_STATIC}, \
    [(first) + 2] = {call, (first) + 2 - QUICK_CALL_STATIC}

#define BRANCH_TEMPLATES(suffix, condition)                  \
    [BYTECODE_IF##suffix] = {compare_and_branch, condition}, \
    [BYTECODE_IF_ICMP##suffix] = {compare_and_branch, condition}

const struct template control_templates[256] = {
    BRANCH_TEMPLATES(EQ, IF_EQUAL),
    BRANCH_TEMPLATES(NE, IF_NOT_EQUAL),
    BRANCH_TEMPLATES(LT, IF_LESS),
    BRANCH_TEMPLATES(GE, IF_GREATER_OR_EQUAL),
    BRANCH_TEMPLATES(GT, IF_GREATER),
    BRANCH_TEMPLATES(LE, IF_LESS_OR_EQUAL),
    [BYTECODE_IF_ACMPEQ] = {compare_and_branch, IF_EQUAL},
    [BYTECODE_IF_ACMPNE] = {compare_and_branch, IF_NOT_EQUAL},
    [BYTECODE_IFNULL] = {compare_and_branch, IF_EQUAL},
    [BYTECODE_IFNONNULL] = {compare_and_branch, IF_NOT_EQUAL},
    [BYTECODE_GOTO] = {jump, 0},
    [BYTECODE_GOTO_W] = {jump, 0},
    [BYTECODE_TABLESWITCH] = {switch_on, 0},
    [BYTECODE_LOOKUPSWITCH] = {switch_on, 0},
    [BYTECODE_IRETURN] = {return_value, TYPE_INT},
    [BYTECODE_LRETURN] = {return_value, TYPE_LONG},
    [BYTECODE_FRETURN] = {return_value, TYPE_FLOAT},
    [BYTECODE_DRETURN] = {return_value, TYPE_DOUBLE},
    [BYTECODE_ARETURN] = {return_value, TYPE_REFERENCE},
    [BYTECODE_RETURN] = {return_value, TYPE_VOID},
    [QUICK_RETURN_BOOLEAN] = {return_value, TYPE_BOOLEAN},
    [QUICK_RETURN_BYTE] = {return_value, TYPE_BYTE},
    [QUICK_RETURN_CHAR] = {return_value, TYPE_CHAR},
    [QUICK_RETURN_SHORT] = {return_value, TYPE_SHORT},
    [BYTECODE_ATHROW] = {throw_object, 0},
    CALL_TEMPLATES(QUICK_CALL_STATIC),
    CALL_TEMPLATES(QUICK_CALL_DIRECT),
    CALL_TEMPLATES(QUICK_CALL_VIRTUAL),
    CALL_TEMPLATES(QUICK_CALL_INTERFACE),
    CALL_TEMPLATES(QUICK_CALL_APPENDIX),
};
