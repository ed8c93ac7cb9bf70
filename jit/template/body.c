/* Making a method's body and the interpreter's copy of its code. */
#include <string.h>

#include "jit/template/sites.h"
#include "merapi/base/arena.h"

/* ldc has one byte to name its site with, so those come first, one for each pool entry. */
struct site_numbers {
    uint8_t of_entry[UINT8_MAX + 1]; /* One more than the site; 0 if the entry has none. */
    uint32_t short_count;
    uint32_t long_count;
};

static bool has_site(const struct instruction *instruction) {
    return instruction->traits & TRAIT_POOL && instruction->opcode != BYTECODE_MULTIANEWARRAY;
}

static void count_sites(const struct method_code *code, struct site_numbers *numbers) {
    for (uint32_t bci = 0; bci < code->length;) {
        struct instruction instruction = instruction_decode(code->bytes, bci);
        if (instruction.opcode != BYTECODE_LDC)
            numbers->long_count += has_site(&instruction);
        else if (!numbers->of_entry[instruction.index])
            numbers->of_entry[instruction.index] = (uint8_t)++numbers->short_count;
        bci += instruction.length;
    }
}

static void write_operand(uint8_t *bytes, uint32_t value, size_t size) {
    memcpy(bytes, &value, size);
}

static uint8_t return_opcode(enum type type) {
    switch (type) {
    case TYPE_BOOLEAN:
        return QUICK_RETURN_BOOLEAN;
    case TYPE_BYTE:
        return QUICK_RETURN_BYTE;
    case TYPE_CHAR:
        return QUICK_RETURN_CHAR;
    case TYPE_SHORT:
        return QUICK_RETURN_SHORT;
    default:
        return BYTECODE_IRETURN;
    }
}

static void rewrite_local(uint8_t *bytes, const struct instruction *instruction) {
    size_t size = instruction->is_wide ? 2 : 1;
    write_operand(bytes + size, ~instruction->index, size);
    if (instruction->opcode == BYTECODE_IINC)
        write_operand(bytes + 2 * size, (uint32_t)instruction->value, size);
}

static void rewrite_table(uint8_t *bytes, const struct instruction *instruction) {
    uint32_t first = (uint32_t)align_up(instruction->bci + 1, 4) - instruction->bci;
    for (uint8_t *word = bytes + first; word < bytes + instruction->length; word += 4)
        write_operand(word, read_u4(word), 4);
}

static void rewrite_operands(uint8_t *bytes, const struct instruction *instruction) {
    bool names_local = instruction->traits & (TRAIT_LOADS_LOCAL | TRAIT_STORES_LOCAL) && instruction->length > 1;
    if (names_local || instruction->opcode == BYTECODE_IINC)
        rewrite_local(bytes, instruction);
    else if (instruction->traits & TRAIT_BRANCHES)
        write_operand(bytes + 1, instruction->target - instruction->bci, instruction->length - 1);
    else if (instruction->opcode == BYTECODE_SIPUSH)
        write_operand(bytes + 1, (uint32_t)instruction->value, 2);
    else if (instruction->opcode == BYTECODE_TABLESWITCH)
        rewrite_table(bytes, instruction);
    else if (instruction->traits & TRAIT_INVOKES && instruction->length > 3)
        bytes[3] = QUICK_SKIP;
}

static void rewrite(struct body *body, const struct site_numbers *numbers) {
    uint32_t next_site = numbers->short_count;
    for (uint32_t bci = 0; bci < body->code.length;) {
        struct instruction instruction = instruction_decode(body->code.bytes, bci);
        uint8_t *bytes = body->executable + bci;
        if (instruction.opcode == BYTECODE_LDC)
            bytes[1] = numbers->of_entry[instruction.index] - 1;
        else if (has_site(&instruction))
            write_operand(bytes + 1, next_site++, 2);
        else if (instruction.opcode == BYTECODE_IRETURN)
            bytes[0] = return_opcode(body->method->result_type);
        rewrite_operands(bytes, &instruction);
        bci += instruction.length;
    }
}

static struct body *body_create(struct method *method) {
    struct method_code code = {.max_locals = method->argument_slots};
    if (!(method->access & ACC_NATIVE))
        code = method_code_read(method);
    struct site_numbers numbers = {0};
    count_sites(&code, &numbers);
    size_t site_count = numbers.short_count + numbers.long_count;
    struct body *body =
        arena_allocate(method->holder->arena, sizeof *body + site_count * sizeof(union site) + code.length);
    body->method = method;
    body->pool = method->holder->pool;
    body->code = code;
    body->is_synchronized = method->access & ACC_SYNCHRONIZED && method->name != SYMBOL(CLINIT);
    body->locals_size = (FRAME_HEADER_WORDS + code.max_locals) * sizeof(uintptr_t);
    /* One more slot holds the appendix of a call. */
    body->frame_size = body->locals_size + (code.max_stack + 1) * sizeof(uintptr_t);
    body->executable = (uint8_t *)(body->sites + site_count);
    if (code.length)
        memcpy(body->executable, code.bytes, code.length);
    rewrite(body, &numbers);
    return body;
}

struct body *body_prepare(struct method *method) {
    struct body *body = method->body;
    if (body)
        return body;
    struct body *created = body_create(method);
    return atomic_compare_exchange_strong(&method->body, &body, created) ? created : body;
}

union site *site_at(const struct body *body, uint32_t bci) {
    uint16_t index = 0;
    memcpy(&index, body->executable + bci + 1, body->code.bytes[bci] == BYTECODE_LDC ? 1 : 2);
    return (union site *)&body->sites[index];
}
