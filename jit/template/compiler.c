/* The template JIT: one pass over the blocks that can be reached, running each instruction's template.
 *
 * It compiles only what is linked. At an instruction that is not, and where an assumption fails, the code stores its
 * operands and goes on in the interpreter, in the same frame; after a few such exits the method is compiled again. */
#include <string.h>

#include "jit/fast_paths.h"
#include "jit/intrinsics.h"
#include "jit/template/templates.h"
#include "jit/template/tiers.h"
#include "merapi/code/frame_map.h"

enum { LOOP_ALIGNMENT = 16 };

struct block {
    struct label label; /* Made when the first path to the block is seen. */
    uint16_t depth;
    bool starts_here;
    bool is_loop_head;
    bool is_handler;
};

struct compiler {
    struct emitter emitter;
    struct block *blocks; /* By bci. */
    uint64_t *pending;    /* A bit for each block that has been reached but not compiled. */
    uint32_t first_pending_word;
    bool has_stack_arguments;
};

static struct compiler *compiler_of(struct emitter *emitter) {
    return (struct compiler *)emitter;
}

static void note_target(struct compiler *compiler, uint32_t from, uint32_t target) {
    compiler->blocks[target].starts_here = true;
    compiler->blocks[target].is_loop_head |= target <= from;
}

static void find_blocks(struct compiler *compiler, const struct method_code *code) {
    for (uint32_t bci = 0; bci < code->length;) {
        struct instruction instruction = instruction_decode(code->bytes, bci);
        if (instruction.traits & (TRAIT_BRANCHES | TRAIT_SWITCHES))
            note_target(compiler, bci, instruction.target);
        for (int32_t i = 0; instruction.traits & TRAIT_SWITCHES && i < instruction.value; i++)
            note_target(compiler, bci, instruction_case(&instruction, i).target);
        bci += instruction.length;
    }
}

static struct label reach_block(struct compiler *compiler, uint32_t bci, uint32_t depth) {
    struct block *block = &compiler->blocks[bci];
    if (!block->label.id) {
        block->label = label_new(compiler->emitter.code);
        block->depth = (uint16_t)depth;
        block->starts_here = true;
        compiler->pending[bci / 64] |= (uint64_t)1 << bci % 64;
        compiler->first_pending_word = MIN(compiler->first_pending_word, bci / 64);
    }
    return block->label;
}

static void branch(struct emitter *emitter, enum condition_code condition) {
    emit_branch(emitter->code, condition,
                reach_block(compiler_of(emitter), emitter->instruction.target, emitter->depth));
}

static void switch_on(struct emitter *emitter, enum machine_register key) {
    const struct instruction *instruction = &emitter->instruction;
    struct labelled_case *cases = scratch_allocate(emitter->scratch, ((size_t)instruction->value + 1) * sizeof *cases);
    uint32_t count = 0;
    for (int32_t i = 0; i < instruction->value; i++) {
        struct switch_case next = instruction_case(instruction, i);
        if (next.target != instruction->target)
            cases[count++] =
                (struct labelled_case){next.key, reach_block(compiler_of(emitter), next.target, emitter->depth)};
    }
    emit_switch(emitter->code, key, cases, count,
                reach_block(compiler_of(emitter), instruction->target, emitter->depth));
}

static const struct method *site_method(const union site *site) {
    return (const struct method *)(uintptr_t)site->pointer;
}

static void begin_call(struct emitter *emitter, enum call_kind kind) {
    uint32_t slots =
        kind == CALL_APPENDIX ? site_method(emitter->site)->argument_slots : (uint8_t)emitter->site->detail;
    uint32_t base = emitter->depth - slots;
    struct move moves[ARGUMENT_REGISTER_COUNT];
    uint32_t count = 0;
    for (uint32_t i = slots; i-- > 0;) {
        bool is_stored = emitter->items[base + i].kind == ITEM_IN_SLOT;
        struct operand value = emitter_pop_any(emitter, 1);
        if (value.kind != OPERAND_NONE && i < ARGUMENT_REGISTER_COUNT)
            moves[count++] = (struct move){argument_registers[i], value};
        else if (value.kind != OPERAND_NONE && !is_stored)
            emit_move(emitter->code, WIDTH_64, emitter_slot_address(emitter, base + i), value);
    }
    emitter_store_all(emitter);
    emit_parallel_moves(emitter->code, moves, count);
    compiler_of(emitter)->has_stack_arguments = slots > ARGUMENT_REGISTER_COUNT;
    if (slots > ARGUMENT_REGISTER_COUNT)
        emit_address(emitter->code, REGISTER_STACK, emitter_slot_address(emitter, base + slots - 1));
}

static void end_call(struct emitter *emitter) {
    if (compiler_of(emitter)->has_stack_arguments)
        emit_address(emitter->code, REGISTER_STACK, at(REGISTER_FRAME, -(int64_t)emitter->body->frame_size));
}

static const struct tier compiler_tier = {branch, switch_on, begin_call, end_call};

static void exit_to_interpreter(struct emitter *emitter) {
    emitter_store_stack(emitter);
    emit_move(emitter->code, WIDTH_64, in(REGISTER_INSTRUCTION), address_of(emitter->body->executable + emitter->bci));
    emit_address(emitter->code, REGISTER_STACK,
                 emitter_local_address((int64_t)emitter->body->code.max_locals + emitter->depth - 1));
    emit_call(emitter->code, address_of(stubs.interpreter_exit));
}

static void emit_exit_path(struct emitter *emitter, const struct slow_path *path) {
    emitter_reset(emitter, path->depth);
    memcpy(emitter->items, path->items, path->depth * sizeof *path->items);
    exit_to_interpreter(emitter);
}

/* A way out from here, before the instruction has changed anything. */
static struct label exit_path(struct emitter *emitter) {
    struct slow_path *path = emitter_add_slow_path(emitter, emit_exit_path);
    path->depth = emitter->depth;
    path->items = scratch_allocate(emitter->scratch, (emitter->depth + 1) * sizeof *path->items);
    memcpy(path->items, emitter->items, emitter->depth * sizeof *path->items);
    return path->entry;
}

/* Leaves the top operand in a register, and where it is on the stack. */
static enum machine_register peek_register(struct emitter *emitter) {
    enum machine_register reg = emitter_pop_register(emitter, 1);
    emitter_push_register(emitter, reg, 1);
    return reg;
}

static void require_initialized(struct emitter *emitter, const struct class *class) {
    struct label allowed = label_new_near(emitter->code);
    struct operand known = address_of(class);
    emit_compare_and_branch(emitter->code, WIDTH_8, at_pointer(known, offsetof(struct class, state)), IF_EQUAL,
                            constant(CLASS_INITIALIZED), allowed);
    emit_compare_and_branch(emitter->code, WIDTH_64, in(REGISTER_THREAD), IF_NOT_EQUAL,
                            at_pointer(known, offsetof(struct class, initializing_thread)), exit_path(emitter));
    label_bind(emitter->code, allowed);
}

/* The bci of the field instruction that is all a getter or a setter does; 0 for any other method. */
static uint32_t accessor_bci(const struct method *method) {
    const struct body *body = method->body;
    if (!body || body->is_synchronized || method_is_static(method) || body->code.length < 5)
        return 0;
    const uint8_t *code = body->code.bytes;
    if (code[0] != BYTECODE_ALOAD_0)
        return 0;
    if (body->code.length == 5 && code[1] == BYTECODE_GETFIELD && method->argument_slots == 1) {
        char letter = pool_member_descriptor(body->pool, read_u2(code + 2))->text[0];
        return code[4] != BYTECODE_ATHROW && type_from_letter(letter) == method->result_type;
    }
    if (body->code.length != 6 || code[2] != BYTECODE_PUTFIELD || code[5] != BYTECODE_RETURN)
        return 0;
    struct instruction load = instruction_decode(code, 1);
    bool passes_argument = load.traits & TRAIT_LOADS_LOCAL && load.index == 1 && load.length == 1;
    return passes_argument &&
                   method->argument_slots == 1 + slots_of(operand_type(bytecode_table[load.opcode].pushes[0]))
               ? 2
               : 0;
}

static bool inline_accessor(struct emitter *emitter, const struct method *method, bool is_virtual) {
    uint32_t bci = accessor_bci(method);
    uint8_t opcode = bci ? site_link(NULL, method->body, bci).opcode : 0;
    if (!opcode)
        return false;
    if (is_virtual)
        emit_compare_and_branch(emitter->code, WIDTH_8,
                                at_pointer(address_of(method), offsetof(struct method, is_overridden)), IF_NOT_EQUAL,
                                constant(0), exit_path(emitter));
    emitter->site = site_at(method->body, bci);
    template_emit(emitter, opcode);
    return true;
}

/* Object's constructor only registers finalizers, so it is called only for a class that has one. */
static bool inline_object_constructor(struct emitter *emitter, const struct method *method) {
    if (method->holder->super || method->name != SYMBOL(INIT))
        return false;
    enum machine_register object = emitter_pop_register(emitter, 1);
    struct label done = label_new_near(emitter->code);
    emitter_store_all(emitter);
    emit_load_class(emitter->code, REGISTER_SCRATCH, object);
    emit_compare_and_branch(emitter->code, WIDTH_8, AT_FIELD(REGISTER_SCRATCH, class, has_finalizer), IF_EQUAL,
                            constant(0), done);
    emitter_push_register(emitter, object, 1);
    template_emit(emitter, QUICK_CALL_DIRECT);
    label_bind(emitter->code, done);
    return true;
}

static bool inline_call(struct emitter *emitter, uint32_t opcode) {
    if (opcode < QUICK_CALL_STATIC || opcode >= QUICK_CALL_INTERFACE)
        return false;
    const struct method *method = site_method(emitter->site);
    if (opcode >= QUICK_CALL_VIRTUAL)
        return !method->is_overridden && inline_accessor(emitter, method, true);
    return intrinsic_emit_inline(emitter, method) || inline_accessor(emitter, method, false) ||
           inline_object_constructor(emitter, method);
}

/* A type test that has only ever seen null is not linked. Null passes a cast, and its bits are instanceof's 0. */
static bool compile_unlinked(struct emitter *emitter) {
    enum bytecode opcode = emitter->instruction.opcode;
    if (opcode != BYTECODE_CHECKCAST && opcode != BYTECODE_INSTANCEOF) {
        exit_to_interpreter(emitter);
        return false;
    }
    struct operand object = in(peek_register(emitter));
    emit_compare_and_branch(emitter->code, WIDTH_64, object, IF_NOT_EQUAL, constant(0), exit_path(emitter));
    return true;
}

/* Returns whether control goes on to the next instruction. */
static bool compile_instruction(struct emitter *emitter) {
    const struct instruction *instruction = &emitter->instruction;
    uint32_t opcode = instruction->is_wide ? instruction->opcode : emitter->body->executable[instruction->bci];
    if (instruction->traits & TRAIT_POOL && instruction->opcode != BYTECODE_MULTIANEWARRAY) {
        struct linked_site linked = site_link(NULL, emitter->body, instruction->bci);
        if (!linked.opcode)
            return compile_unlinked(emitter);
        if (linked.initializing)
            require_initialized(emitter, linked.initializing);
        opcode = linked.opcode;
        emitter->site = site_at(emitter->body, instruction->bci);
        if (inline_call(emitter, opcode))
            return true;
    }
    template_emit(emitter, opcode);
    return !(instruction->traits & TRAIT_STOPS);
}

/* Returns false if the block has been compiled already. */
static bool begin_block(struct compiler *compiler, uint32_t bci) {
    struct emitter *emitter = &compiler->emitter;
    emitter_store_all(emitter);
    struct label label = reach_block(compiler, bci, emitter->depth);
    if (label_offset(emitter->code, label) >= 0) {
        emit_branch(emitter->code, ALWAYS, label);
        return false;
    }
    compiler->pending[bci / 64] &= ~((uint64_t)1 << bci % 64);
    emitter_reset(emitter, emitter->depth);
    if (compiler->blocks[bci].is_loop_head)
        emit_align(emitter->code, LOOP_ALIGNMENT);
    label_bind(emitter->code, label);
    if (compiler->blocks[bci].is_loop_head) {
        struct slow_path poll = emitter_call_path(emitter, RUNTIME_POLL, NO_ARGUMENTS, NO_REGISTER);
        emit_compare_and_branch(emitter->code, WIDTH_64, in(REGISTER_STACK), IF_BELOW, AT_THREAD(poll), poll.entry);
        label_bind(emitter->code, poll.resume);
    }
    return true;
}

/* Whether the instruction's inline code may fault or call. Slow paths have marks of their own. */
static bool can_stop(const struct instruction *instruction) {
    if (instruction->traits & (TRAIT_LOADS_LOCAL | TRAIT_STORES_LOCAL | TRAIT_BRANCHES))
        return false;
    return instruction->opcode > BYTECODE_LDC2_W &&
           (instruction->opcode < BYTECODE_POP || instruction->opcode > BYTECODE_RETURN);
}

static void compile_from(struct compiler *compiler, uint32_t bci) {
    struct emitter *emitter = &compiler->emitter;
    for (bool goes_on = true; goes_on; bci += emitter->instruction.length) {
        emitter->bci = (int32_t)bci;
        emitter->in_use = 0;
        if (compiler->blocks[bci].starts_here && !begin_block(compiler, bci))
            return;
        emitter->instruction = instruction_decode(emitter->body->code.bytes, bci);
        if (can_stop(&emitter->instruction))
            assembler_mark(emitter->code, (int32_t)bci);
        goes_on = compile_instruction(emitter);
    }
}

/* In the order of the bytecode, which javac lays out well. */
static void compile_pending_blocks(struct compiler *compiler, uint32_t word_count) {
    while (compiler->first_pending_word < word_count) {
        uint64_t word = compiler->pending[compiler->first_pending_word];
        if (!word) {
            compiler->first_pending_word++;
            continue;
        }
        uint32_t bci = compiler->first_pending_word * 64 + (uint32_t)__builtin_ctzll(word);
        emitter_reset(&compiler->emitter, compiler->blocks[bci].depth);
        compile_from(compiler, bci);
    }
}

static void add_other_roots(struct compiler *compiler, struct body *body, int32_t loop_bci) {
    for (uint32_t i = 0; body->has_caught && i < body->code.handler_count; i++) {
        reach_block(compiler, body->code.handlers[i].target, 1);
        compiler->blocks[body->code.handlers[i].target].is_handler = true;
    }
    if (loop_bci != BCI_ENTRY)
        reach_block(compiler, (uint32_t)loop_bci, frame_map_at(body, (uint32_t)loop_bci).stack_depth);
}

static void record_entries(const struct compiler *compiler, uint32_t length) {
    struct assembler *code = compiler->emitter.code;
    for (uint32_t bci = 0; bci < length; bci++) {
        const struct block *block = &compiler->blocks[bci];
        if (block->label.id && (block->is_loop_head || block->is_handler))
            VECTOR_PUSH(&code->entries, (struct code_mark){(uint32_t)label_offset(code, block->label), (int32_t)bci});
    }
}

struct compiled_code *template_compile(struct body *body, int32_t loop_bci) {
    ASSEMBLER(code);
    SCRATCH(scratch);
    uint32_t word_count = body->code.length / 64 + 1;
    struct compiler compiler = {.emitter = {.code = &code, .scratch = &scratch, .tier = &compiler_tier, .body = body},
                                .blocks = scratch_allocate(&scratch, body->code.length * sizeof(struct block)),
                                .pending = scratch_allocate(&scratch, word_count * sizeof(uint64_t))};
    /* iinc and the appendix of a call each need one item more than the bytecode does. */
    emitter_start(&compiler.emitter, body->code.max_stack + 1U);
    find_blocks(&compiler, &body->code);
    add_other_roots(&compiler, body, loop_bci);
    template_enter_method(&compiler.emitter);
    compile_from(&compiler, 0);
    compile_pending_blocks(&compiler, word_count);
    emitter_finish(&compiler.emitter);
    record_entries(&compiler, body->code.length);
    return assembler_install(&code, CODE_COMPILED, NULL, body);
}
