/* Crossing between generated code and C, by the System V calling convention. */
#include "jit/stubs.h"
#include "jit/x64/encoding.h"

enum { C_REGISTER_ARGUMENTS = 6, C_FLOAT_ARGUMENTS = 8, C_STACK_ALIGNMENT = 16, WORD = 8 };

static const enum machine_register c_arguments[C_REGISTER_ARGUMENTS] = {RDI, RSI, RDX, RCX, R8, R9};
static const enum machine_register c_preserved[] = {RBX, R12, R13, R14, R15};
static const size_t anchor_words = sizeof(struct frame_anchor) / WORD;

struct stubs stubs;

static void load_call(struct assembler *code, enum runtime_call call, const struct runtime_arguments *arguments,
                      uint32_t first_register) {
    struct move moves[RUNTIME_ARGUMENT_LIMIT];
    uint32_t count = 0;
    for (; count < RUNTIME_ARGUMENT_LIMIT && arguments->operands[count].kind != OPERAND_NONE; count++)
        moves[count] = (struct move){c_arguments[first_register + count], arguments->operands[count]};
    emit_parallel_moves(code, moves, count);
    emit_move(code, WIDTH_32, in(RAX), constant(call));
}

void emit_runtime_call(struct assembler *code, enum runtime_call call, struct runtime_arguments arguments) {
    load_call(code, call, &arguments, 1);
    emit_call(code, address_of(stubs.runtime));
}

void emit_runtime_throw(struct assembler *code, enum runtime_call call, struct runtime_arguments arguments) {
    load_call(code, call, &arguments, 1);
    emit_call(code, address_of(stubs.throwing));
}

void emit_throw_from_caller(struct assembler *code, enum runtime_call call, struct runtime_arguments arguments) {
    load_call(code, call, &arguments, 1);
    emit_jump(code, address_of(stubs.throwing));
}

void emit_leaf_call(struct assembler *code, enum runtime_call call, struct runtime_arguments arguments) {
    load_call(code, call, &arguments, 0);
    emit_call(code, address_of(stubs.leaf));
}

static void align_stack(struct assembler *code) {
    emit_operation(code, OPERATION_AND, WIDTH_64, in(RSP), constant(-C_STACK_ALIGNMENT));
}

static struct operand numbered_function(void) {
    return at_indexed(NO_REGISTER, RAX, 3, address_of(engine_tables->functions).value);
}

static void generate_leaf(void) {
    ASSEMBLER(code);
    emit_enter_frame(&code);
    align_stack(&code);
    emit_call(&code, numbered_function());
    emit_leave_frame(&code);
    emit_return(&code);
    stubs.leaf = assembler_install_stub(&code, CODE_STUB, "leaf call", NULL);
}

static void generate_unwind(void) {
    ASSEMBLER(code);
    emit_move(&code, WIDTH_64, in(RBP), AT_THREAD(anchor.pointer));
    emit_leaf_call(&code, RUNTIME_UNWIND, RUNTIME_ARGUMENTS(in(REGISTER_THREAD)));
    emit_move(&code, WIDTH_64, in(RBP), AT_THREAD(anchor.pointer));
    emit_move(&code, WIDTH_64, in(REGISTER_INSTRUCTION), at_frame_word(FRAME_INSTRUCTION));
    emit_move(&code, WIDTH_64, in(RSP), in(RDX));
    emit_move(&code, WIDTH_64, AT_THREAD(anchor.is_throwing), constant(0));
    emit_jump(&code, in(RAX));
    stubs.unwind = assembler_install_stub(&code, CODE_STUB, "unwind", NULL);
}

static void generate_runtime(void) {
    ASSEMBLER(code);
    emit_move(&code, WIDTH_64, AT_THREAD(anchor.is_throwing), constant(1));
    uint32_t plain_entry = assembler_offset(&code);
    emit_move(&code, WIDTH_64, in(RDI), at(RSP, 0));
    emit_move(&code, WIDTH_64, AT_THREAD(anchor.pc), in(RDI));
    emit_move(&code, WIDTH_64, AT_THREAD(anchor.pointer), in(RBP));
    emit_enter_frame(&code);
    align_stack(&code);
    emit_move(&code, WIDTH_64, in(RDI), in(REGISTER_THREAD));
    emit_call(&code, numbered_function());
    emit_leave_frame(&code);
    emit_compare(&code, WIDTH_64, AT_THREAD(pending_exception), constant(0));
    emit_branch_to(&code, IF_NOT_EQUAL, stubs.unwind);
    emit_return(&code);
    stubs.throwing = assembler_install_stub(&code, CODE_STUB, "runtime call", NULL);
    stubs.runtime = stubs.throwing + plain_entry;
}

static struct operand anchor_word(size_t word) {
    return at(REGISTER_THREAD, (int64_t)(offsetof(struct thread, anchor) + word * WORD));
}

/* Pushes every slot, so that those beyond the registers lie where the callee expects them. rdx points at the slots. */
static void push_and_load_arguments(struct assembler *code) {
    struct label next = label_new_near(code);
    struct label test = label_new_near(code);
    emit_move(code, WIDTH_8, in(RCX), AT_FIELD(REGISTER_METHOD, method, argument_slots));
    emit_branch(code, ALWAYS, test);
    label_bind(code, next);
    emit_push(code, at(RDX, 0));
    emit_operation(code, OPERATION_ADD, WIDTH_64, in(RDX), constant(WORD));
    label_bind(code, test);
    emit_operation(code, OPERATION_SUBTRACT, WIDTH_32, in(RCX), constant(1));
    emit_branch(code, IF_NOT_NEGATIVE, next);
    for (int64_t i = 0; i < ARGUMENT_REGISTER_COUNT; i++)
        emit_move(code, WIDTH_64, in(argument_registers[i]), at_frame_word(ENTRY_FRAME_ANCHOR - 1 - i));
}

static void generate_call_stub(void) {
    _Static_assert(-(int)(ARRAY_LENGTH(c_preserved) + sizeof(struct frame_anchor) / WORD) == ENTRY_FRAME_ANCHOR,
                   "the anchor is saved below the registers");
    ASSEMBLER(code);
    emit_enter_frame(&code);
    for (size_t i = 0; i < ARRAY_LENGTH(c_preserved); i++)
        emit_push(&code, in(c_preserved[i]));
    emit_move(&code, WIDTH_64, in(REGISTER_THREAD), in(RDI));
    emit_move(&code, WIDTH_64, in(REGISTER_METHOD), in(RSI));
    for (size_t i = anchor_words; i-- > 0;)
        emit_push(&code, anchor_word(i));
    emit_move(&code, WIDTH_64, AT_THREAD(anchor.is_throwing), constant(0));
    push_and_load_arguments(&code);
    emit_call(&code, AT_FIELD(REGISTER_METHOD, method, entry));
    emit_address(&code, RSP, at_frame_word(ENTRY_FRAME_ANCHOR));
    for (size_t i = 0; i < anchor_words; i++) {
        emit_pop(&code, RCX);
        emit_move(&code, WIDTH_64, anchor_word(i), in(RCX));
    }
    for (size_t i = ARRAY_LENGTH(c_preserved); i-- > 0;)
        emit_pop(&code, c_preserved[i]);
    emit_leave_frame(&code);
    emit_return(&code);
    frame_call_stub = (__typeof__(frame_call_stub))assembler_install_stub(&code, CODE_CALL_STUB, "call from C", NULL);
}

void stubs_generate_transitions(void) {
    processor_detect();
    generate_leaf();
    generate_unwind();
    generate_runtime();
    generate_call_stub();
}

struct c_call {
    struct assembler *code;
    uint32_t registers;
    uint32_t float_registers;
    uint32_t stack_words;
};

static bool is_floating(enum type type) {
    return type == TYPE_FLOAT || type == TYPE_DOUBLE;
}

static void pass(struct c_call *call, enum type type, struct operand value) {
    struct operand place;
    if (is_floating(type) && call->float_registers < C_FLOAT_ARGUMENTS)
        place = in(XMM0 + call->float_registers++);
    else if (!is_floating(type) && call->registers < C_REGISTER_ARGUMENTS)
        place = in(c_arguments[call->registers++]);
    else
        place = at(RSP, (int64_t)WORD * call->stack_words++);
    emit_move(call->code, WIDTH_64, place, value);
}

/* A JNI reference to an argument is the address of its slot, or NULL. */
static void pass_slot(struct c_call *call, enum type type, int64_t slot, enum c_convention convention) {
    struct operand value = at_frame_word(FRAME_FIRST_SLOT - slot);
    if (type == TYPE_REFERENCE && convention == C_JNI) {
        emit_address(call->code, RAX, value);
        emit_compare(call->code, WIDTH_64, value, constant(0));
        emit_move_if(call->code, IF_EQUAL, WIDTH_64, RAX, value);
        value = in(RAX);
    }
    pass(call, type, value);
}

static void pass_arguments(struct assembler *code, const struct method *method, enum c_convention convention) {
    struct c_call call = {.code = code};
    int64_t slot = 0;
    if (convention == C_JNI)
        pass(&call, TYPE_LONG, in(REGISTER_THREAD));
    if (!method_is_static(method))
        pass_slot(&call, TYPE_REFERENCE, slot++, convention);
    else if (convention == C_JNI)
        pass(&call, TYPE_LONG, address_of(method->holder->mirror));
    for (const char *letter = method->descriptor->text + 1; *letter != ')'; letter = descriptor_skip(letter)) {
        enum type type = type_from_letter(*letter);
        pass_slot(&call, type, slot, convention);
        slot += type_table[type].slots;
    }
}

void emit_c_call(struct assembler *code, const struct method *method, enum c_convention convention) {
    int64_t most_stack_words = method->argument_slots + 2 - C_REGISTER_ARGUMENTS;
    if (most_stack_words > 0)
        emit_operation(code, OPERATION_SUBTRACT, WIDTH_64, in(RSP), constant(most_stack_words * WORD));
    align_stack(code);
    pass_arguments(code, method, convention);
    if (convention == C_JNI) {
        encode_bytes(code, 0x058d48, 7); /* lea rax, [rip] */
        emit_move(code, WIDTH_64, AT_THREAD(anchor.pc), in(RAX));
        emit_move(code, WIDTH_64, AT_THREAD(anchor.pointer), in(RBP));
        emit_move(code, WIDTH_32, AT_THREAD(state), constant(THREAD_NATIVE));
    }
    emit_call(code, in(REGISTER_PRESERVED));
    if (convention == C_JNI)
        emit_move(code, WIDTH_32, AT_THREAD(state), constant(THREAD_RUNNING));
    if (is_floating(method->result_type))
        emit_move(code, (enum width)type_table[method->result_type].size_shift, in(RAX), in(XMM0));
}
