/* Branches, calls and frames. */
#include "jit/x64/encoding.h"

enum { SHORT_BRANCH_SIZE = 2, LONGEST_NOP = 8 };

static void encode_long_branch(struct assembler *code, enum condition_code condition) {
    if (condition != ALWAYS)
        encode_byte(code, 0x0f);
    encode_byte(code, condition == ALWAYS ? 0xe9 : 0x80U + condition);
}

void emit_branch(struct assembler *code, enum condition_code condition, struct label target) {
    const struct label_state *state = &code->labels.items[target.id - 1];
    int64_t distance = (int64_t)state->offset - assembler_offset(code) - SHORT_BRANCH_SIZE;
    bool is_short = state->offset >= 0 ? fits_8_bits(distance) : state->is_near;
    if (is_short)
        encode_byte(code, condition == ALWAYS ? 0xeb : 0x70U + condition);
    else
        encode_long_branch(code, condition);
    encode_displacement(code, target, NULL, is_short ? 1 : 4);
}

void emit_branch_to(struct assembler *code, enum condition_code condition, const void *stub) {
    encode_long_branch(code, condition);
    encode_displacement(code, (struct label){0}, stub, 4);
}

void emit_jump(struct assembler *code, struct operand target) {
    if (target.kind == OPERAND_CONSTANT)
        emit_branch_to(code, ALWAYS, (const void *)(uintptr_t)target.value);
    else
        encode(code, 0, 0, 0xff, 4, target);
}

void emit_call(struct assembler *code, struct operand target) {
    if (target.kind != OPERAND_CONSTANT) {
        encode(code, 0, 0, 0xff, 2, target);
        return;
    }
    encode_byte(code, 0xe8);
    encode_displacement(code, (struct label){0}, (const void *)(uintptr_t)target.value, 4);
}

/* Each entry is the distance from its own end to its target. The index is overwritten. */
void emit_jump_table(struct assembler *code, enum machine_register index, const struct label *targets, uint32_t count) {
    struct label table = label_new(code);
    encode_bytes(code, 0x058d48, 3); /* lea rax, [rip + table] */
    encode_displacement(code, table, NULL, 4);
    emit_address(code, RAX, at_indexed(RAX, index, 2, 4));
    emit_sign_extend(code, WIDTH_32, index, at(RAX, -4));
    emit_operation(code, OPERATION_ADD, WIDTH_64, in(RAX), in(index));
    emit_jump(code, in(RAX));
    emit_trap(code); /* Keeps the processor from decoding the table. */
    label_bind(code, table);
    for (uint32_t i = 0; i < count; i++)
        encode_displacement(code, targets[i], NULL, 4);
}

void emit_align(struct assembler *code, uint32_t alignment) {
    static const uint64_t nops[LONGEST_NOP + 1] = {0,        0x90,       0x9066,   0x1f0f,  0x401f0f,
                                                   0x441f0f, 0x441f0f66, 0x801f0f, 0x841f0f};
    /* Blobs start on a cache line, and their instructions a header later. */
    uint32_t padding =
        -(assembler_offset(code) + (uint32_t)offsetof(struct compiled_code, instructions)) & (alignment - 1);
    while (padding) {
        uint32_t size = MIN(padding, LONGEST_NOP);
        encode_bytes(code, nops[size], size);
        padding -= size;
    }
}

void emit_enter_frame(struct assembler *code) {
    emit_push(code, in(RBP));
    emit_move(code, WIDTH_64, in(RBP), in(RSP));
}

void emit_leave_frame(struct assembler *code) {
    encode_byte(code, 0xc9);
}

void emit_return(struct assembler *code) {
    encode_byte(code, 0xc3);
}

void emit_trap(struct assembler *code) {
    encode_bytes(code, 0x0b0f, 2);
}
