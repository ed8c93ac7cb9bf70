/* The interpreter: each template, followed by a jump through the dispatch table. The machine's stack pointer is the
 * top of the operand stack, and REGISTER_INSTRUCTION points into the body's executable copy. */
#include "jit/template/templates.h"
#include "jit/template/tiers.h"

/* No template looks deeper into the stack than WINDOW slots, or pushes more. */
enum { WINDOW = 4, WORD = sizeof(uintptr_t), TEMPLATE_ALIGNMENT = 16 };

struct interpreter {
    struct emitter emitter;
    bool has_counters;
    struct label loop_check;
    uint32_t offsets[2][256]; /* Of the plain and the wide templates; 0 where there is none. */
};

static void dispatch_through(struct assembler *code, const void *const *table) {
    emit_jump(code, at_indexed(NO_REGISTER, REGISTER_SCRATCH, 3, address_of(table).value));
}

static void dispatch(struct assembler *code, uint32_t step) {
    emit_move(code, WIDTH_8, in(REGISTER_SCRATCH), at(REGISTER_INSTRUCTION, step));
    if (step)
        emit_operation(code, OPERATION_ADD, WIDTH_64, in(REGISTER_INSTRUCTION), constant(step));
    dispatch_through(code, engine_tables->dispatch);
}

/* Goes on at the distance in REGISTER_SCRATCH. Going backwards polls, and counts towards compiling the loop. */
static void take_branch(struct emitter *emitter) {
    const struct interpreter *interpreter = (const struct interpreter *)emitter;
    struct assembler *code = emitter->code;
    struct label backwards = label_new_near(code);
    emit_operation(code, OPERATION_ADD, WIDTH_64, in(REGISTER_INSTRUCTION), in(REGISTER_SCRATCH));
    emit_compare_and_branch(code, WIDTH_32, in(REGISTER_SCRATCH), IF_LESS_OR_EQUAL, constant(0), backwards);
    dispatch(code, 0);
    label_bind(code, backwards);
    emit_compare_and_branch(code, WIDTH_64, in(REGISTER_STACK), IF_BELOW, AT_THREAD(poll), interpreter->loop_check);
    if (interpreter->has_counters) {
        emit_move(code, WIDTH_64, in(REGISTER_TEMPORARY), at_frame_word(FRAME_BODY));
        emit_operation(code, OPERATION_SUBTRACT, WIDTH_32, AT_FIELD(REGISTER_TEMPORARY, body, heat),
                       constant(HEAT_OF_ITERATION));
        emit_branch(code, IF_NEGATIVE, interpreter->loop_check);
    }
    dispatch(code, 0);
}

static void branch(struct emitter *emitter, enum condition_code condition) {
    struct assembler *code = emitter->code;
    struct label not_taken = label_new_near(code);
    emitter_settle_stack(emitter);
    if (condition != ALWAYS)
        emit_branch(code, condition ^ 1, not_taken);
    struct operand distance = at(REGISTER_INSTRUCTION, 1);
    if (emitter->instruction.opcode != BYTECODE_GOTO_W) {
        emit_sign_extend(code, WIDTH_16, REGISTER_SCRATCH, distance);
        distance = in(REGISTER_SCRATCH);
    }
    emit_sign_extend(code, WIDTH_32, REGISTER_SCRATCH, distance);
    take_branch(emitter);
    label_bind(code, not_taken);
}

/* The copy of the code is 8-aligned, so its tables are aligned in memory as they are in the method. */
static void read_table(struct assembler *code, enum machine_register key) {
    enum { DEFAULT = 0, LOW = 4, HIGH = 8, CASES = 12 };
    const enum machine_register table = REGISTER_TEMPORARY;
    struct label done = label_new_near(code);
    emit_address(code, table, at(REGISTER_INSTRUCTION, 4));
    emit_operation(code, OPERATION_AND, WIDTH_64, in(table), constant(-4));
    emit_sign_extend(code, WIDTH_32, REGISTER_SCRATCH, at(table, DEFAULT));
    emit_compare_and_branch(code, WIDTH_32, in(key), IF_GREATER, at(table, HIGH), done);
    emit_operation(code, OPERATION_SUBTRACT, WIDTH_32, in(key), at(table, LOW));
    emit_branch(code, IF_LESS, done);
    emit_sign_extend(code, WIDTH_32, REGISTER_SCRATCH, at_indexed(table, key, 2, CASES));
    label_bind(code, done);
}

static void switch_on(struct emitter *emitter, enum machine_register key) {
    emitter_settle_stack(emitter);
    if (emitter->instruction.opcode == BYTECODE_TABLESWITCH)
        read_table(emitter->code, key);
    else
        emit_leaf_call(emitter->code, RUNTIME_LOOKUP_SWITCH,
                       RUNTIME_ARGUMENTS(at_frame_word(FRAME_BODY), in(REGISTER_INSTRUCTION), in(key)));
    take_branch(emitter);
}

/* Loads every argument register, whatever the count: what lies below the stack's top does no harm. Arguments beyond
 * the registers are already where the callee expects them. */
static void begin_call(struct emitter *emitter, enum call_kind kind) {
    struct assembler *code = emitter->code;
    const enum machine_register first = REGISTER_SPARE;
    emitter_settle_stack(emitter);
    struct operand slots = emitter_site_detail(emitter);
    if (kind == CALL_APPENDIX) {
        emit_move(code, WIDTH_32, in(first), emitter_site_pointer(emitter));
        slots = AT_FIELD(first, method, argument_slots);
    }
    emit_move(code, WIDTH_8, in(first), slots);
    emit_address(code, first, at_indexed(REGISTER_STACK, first, 3, 0));
    for (int64_t i = 0; i < ARGUMENT_REGISTER_COUNT; i++)
        emit_move(code, WIDTH_64, in(argument_registers[i]), at(first, -(i + 1) * WORD));
    emit_operation(code, OPERATION_SUBTRACT, WIDTH_64, in(first), in(REGISTER_FRAME));
    emit_move(code, WIDTH_64, at_frame_word(FRAME_RESULT_OFFSET), in(first));
    emitter_save_position(emitter);
}

static void end_call(struct emitter *emitter) {
    emit_move(emitter->code, WIDTH_64, in(REGISTER_INSTRUCTION), at_frame_word(FRAME_INSTRUCTION));
    emit_move(emitter->code, WIDTH_64, in(REGISTER_SPARE), at_frame_word(FRAME_RESULT_OFFSET));
    emit_address(emitter->code, REGISTER_STACK, at_indexed(REGISTER_FRAME, REGISTER_SPARE, 0, 0));
}

static const struct tier interpreter_tier = {branch, switch_on, begin_call, end_call};

static void move_stack_below_frame(struct assembler *code, enum machine_register to, struct operand size) {
    emit_move(code, WIDTH_32, in(REGISTER_SPARE), size);
    emit_negate(code, WIDTH_64, REGISTER_SPARE);
    emit_address(code, to, at_indexed(REGISTER_FRAME, REGISTER_SPARE, 0, 0));
}

static void push_stack_arguments(struct assembler *code) {
    struct label next = label_new_near(code);
    struct label done = label_new_near(code);
    emit_move(code, WIDTH_8, in(REGISTER_SPARE), AT_FIELD(REGISTER_METHOD, method, argument_slots));
    emit_operation(code, OPERATION_SUBTRACT, WIDTH_32, in(REGISTER_SPARE), constant(ARGUMENT_REGISTER_COUNT));
    emit_branch(code, IF_LESS_OR_EQUAL, done);
    label_bind(code, next);
    emit_push(code, at_indexed(REGISTER_FRAME, REGISTER_SPARE, 3, WORD));
    emit_operation(code, OPERATION_SUBTRACT, WIDTH_32, in(REGISTER_SPARE), constant(1));
    emit_branch(code, IF_NOT_EQUAL, next);
    label_bind(code, done);
}

static void generate_entry(struct interpreter *interpreter) {
    struct emitter *emitter = &interpreter->emitter;
    struct assembler *code = emitter->code;
    const enum machine_register body = REGISTER_TEMPORARY;
    emitter->bci = BCI_ENTRY;
    emit_move(code, WIDTH_64, in(body), AT_FIELD(REGISTER_METHOD, method, body));
    if (interpreter->has_counters) {
        emit_operation(code, OPERATION_SUBTRACT, WIDTH_32, AT_FIELD(body, body, heat), constant(HEAT_OF_CALL));
        emit_branch_to(code, IF_NEGATIVE, stubs.choose_entry);
    }
    emit_enter_frame(code);
    emit_push(code, in(body));
    emit_address(code, REGISTER_STACK, at_frame_word(-FRAME_HEADER_WORDS));
    for (size_t i = 0; i < ARGUMENT_REGISTER_COUNT; i++)
        emit_push(code, in(argument_registers[i]));
    push_stack_arguments(code);
    emit_move(code, WIDTH_64, in(REGISTER_INSTRUCTION), AT_FIELD(body, body, executable));
    move_stack_below_frame(code, REGISTER_SCRATCH, AT_FIELD(body, body, frame_size));
    struct slow_path poll = emitter_call_path(emitter, RUNTIME_ENTER_METHOD, NO_ARGUMENTS, NO_REGISTER);
    emit_compare_and_branch(code, WIDTH_64, in(REGISTER_SCRATCH), IF_BELOW, AT_THREAD(poll), poll.entry);
    label_bind(code, poll.resume);
    emit_move(code, WIDTH_64, in(body), at_frame_word(FRAME_BODY));
    move_stack_below_frame(code, REGISTER_STACK, AT_FIELD(body, body, locals_size));
    template_lock_method(emitter);
    dispatch(code, 0);
    emitter_finish(emitter);
    emitter->bci = 0;
}

/* Compiled code has the same frame, so going on there is a jump. */
static void generate_loop_check(struct interpreter *interpreter) {
    struct assembler *code = interpreter->emitter.code;
    struct label stay = label_new_near(code);
    label_bind(code, interpreter->loop_check);
    emitter_call_runtime(&interpreter->emitter, RUNTIME_LOOP_ENTRY, NO_ARGUMENTS);
    emit_compare_and_branch(code, WIDTH_64, in(REGISTER_RESULT), IF_EQUAL, constant(0), stay);
    emit_move(code, WIDTH_64, in(REGISTER_TEMPORARY), at_frame_word(FRAME_BODY));
    move_stack_below_frame(code, REGISTER_STACK, AT_FIELD(REGISTER_TEMPORARY, body, frame_size));
    emit_jump(code, in(REGISTER_RESULT));
    label_bind(code, stay);
    dispatch(code, 0);
}

static void generate_linking(struct emitter *emitter) {
    emitter_call_runtime(emitter, RUNTIME_LINK_SITE, RUNTIME_ARGUMENTS(in(REGISTER_STACK)));
    dispatch_through(emitter->code, engine_tables->dispatch);
}

static void generate_wide_prefix(struct assembler *code) {
    emit_move(code, WIDTH_8, in(REGISTER_SCRATCH), at(REGISTER_INSTRUCTION, 1));
    dispatch_through(code, engine_tables->wide_dispatch);
}

/* As much of an instruction as its opcode tells. */
static struct instruction describe_opcode(uint32_t opcode, bool is_wide) {
    if (opcode >= QUICK_RETURN_BOOLEAN && opcode <= QUICK_RETURN_SHORT)
        return (struct instruction){.opcode = BYTECODE_IRETURN, .traits = TRAIT_STOPS, .length = 1};
    if (opcode >= BYTECODE_COUNT) {
        bool is_short = opcode == QUICK_LDC_VALUE || opcode == QUICK_LDC_OBJECT || opcode == QUICK_SKIP;
        return (struct instruction){.length = is_short ? 2 : 3};
    }
    if (bytecode_table[opcode].traits & TRAIT_SWITCHES)
        return (struct instruction){.opcode = opcode, .traits = bytecode_table[opcode].traits};
    uint8_t bytes[8] = {BYTECODE_WIDE, (uint8_t)opcode};
    return instruction_decode(bytes, is_wide ? 0 : 1);
}

static void generate_template(struct interpreter *interpreter, uint32_t opcode, bool is_wide) {
    struct emitter *emitter = &interpreter->emitter;
    emit_align(emitter->code, TEMPLATE_ALIGNMENT);
    interpreter->offsets[is_wide][opcode] = assembler_offset(emitter->code);
    emitter_reset(emitter, WINDOW);
    emitter->instruction = describe_opcode(opcode, is_wide);
    template_emit(emitter, opcode);
    if (!(emitter->instruction.traits & TRAIT_STOPS)) {
        emitter_settle_stack(emitter);
        dispatch(emitter->code, emitter->instruction.length);
    }
    emitter_finish(emitter);
}

static bool can_be_wide(uint32_t opcode) {
    return opcode == BYTECODE_IINC || (opcode >= BYTECODE_ILOAD && opcode <= BYTECODE_ALOAD) ||
           (opcode >= BYTECODE_ISTORE && opcode <= BYTECODE_ASTORE);
}

static void generate_instructions(struct interpreter *interpreter) {
    struct assembler *code = interpreter->emitter.code;
    uint32_t linking = assembler_offset(code);
    generate_linking(&interpreter->emitter);
    interpreter->offsets[false][BYTECODE_WIDE] = assembler_offset(code);
    generate_wide_prefix(code);
    for (uint32_t opcode = 0; opcode < QUICK_BYTECODE_LIMIT; opcode++) {
        if (template_for(opcode))
            generate_template(interpreter, opcode, false);
        else if (bytecode_table[opcode].traits & TRAIT_POOL)
            interpreter->offsets[false][opcode] = linking;
        if (can_be_wide(opcode))
            generate_template(interpreter, opcode, true);
    }
}

void interpreter_generate(bool has_counters) {
    ASSEMBLER(code);
    SCRATCH(scratch);
    struct interpreter interpreter = {.emitter = {.code = &code, .scratch = &scratch, .tier = &interpreter_tier},
                                      .has_counters = has_counters,
                                      .loop_check = label_new(&code)};
    emitter_start(&interpreter.emitter, 2 * WINDOW);
    emit_trap(&code); /* For opcodes that checked code never has. */
    emit_align(&code, TEMPLATE_ALIGNMENT);
    uint32_t entry = assembler_offset(&code);
    generate_entry(&interpreter);
    uint32_t exit = assembler_offset(&code);
    emit_pop(&code, REGISTER_TEMPORARY);
    emit_leaf_call(&code, RUNTIME_COUNT_EXIT, RUNTIME_ARGUMENTS(in(REGISTER_TEMPORARY)));
    uint32_t resume = assembler_offset(&code);
    dispatch(&code, 0);
    generate_loop_check(&interpreter);
    generate_instructions(&interpreter);

    const uint8_t *start = assembler_install_stub(&code, CODE_INTERPRETER, "interpreter", NULL);
    stubs.interpreter_entry = start + entry;
    stubs.interpreter_exit = start + exit;
    stubs.interpreter_resume = start + resume;
    for (size_t opcode = 0; opcode < 256; opcode++) {
        engine_tables->dispatch[opcode] = start + interpreter.offsets[false][opcode];
        engine_tables->wide_dispatch[opcode] = start + interpreter.offsets[true][opcode];
    }
}
