#include "merapi/code/bytecode.h"

#define AS_BYTECODE_INFO(name, opcode, length, pops, pushes, traits) [opcode] = {#name, pops, pushes, length, traits},
const struct bytecode_info bytecode_table[BYTECODE_COUNT] = {FOR_EACH_BYTECODE(AS_BYTECODE_INFO)};

enum { WIDE_LENGTH = 4, WIDE_IINC_LENGTH = 6 };

static int32_t read_s4(const uint8_t *bytes) {
    return (int32_t)read_u4(bytes);
}

/* Both are computed in 64 bits, so that they hold for unchecked code. */
static int64_t switch_case_count(const uint8_t *code, uint32_t bci) {
    const uint8_t *operands = code + switch_operands_bci(bci);
    if (code[bci] == BYTECODE_LOOKUPSWITCH)
        return read_s4(operands + 4);
    return (int64_t)read_s4(operands + 8) - read_s4(operands + 4) + 1;
}

static int64_t switch_length(const uint8_t *code, uint32_t bci, int64_t case_count) {
    int64_t operands = code[bci] == BYTECODE_LOOKUPSWITCH ? 8 + 8 * case_count : 12 + 4 * case_count;
    return switch_operands_bci(bci) - bci + operands;
}

static void decode_switch(struct instruction *instruction, const uint8_t *code) {
    const uint8_t *operands = code + switch_operands_bci(instruction->bci);
    instruction->target = instruction->bci + read_u4(operands);
    instruction->value = (int32_t)switch_case_count(code, instruction->bci);
    instruction->length = (uint32_t)switch_length(code, instruction->bci, instruction->value);
    instruction->cases = operands + (instruction->opcode == BYTECODE_LOOKUPSWITCH ? 8 : 12);
}

static void decode_wide(struct instruction *instruction, const uint8_t *bytes) {
    instruction->opcode = bytes[1];
    instruction->traits = bytecode_table[bytes[1]].traits;
    instruction->is_wide = true;
    instruction->index = read_u2(bytes + 2);
    instruction->length = WIDE_LENGTH;
    if (instruction->opcode == BYTECODE_IINC) {
        instruction->value = (int16_t)read_u2(bytes + 4);
        instruction->length = WIDE_IINC_LENGTH;
    }
}

static void decode_irregular(struct instruction *instruction, const uint8_t *code) {
    const uint8_t *bytes = code + instruction->bci;
    switch (instruction->opcode) {
    case BYTECODE_BIPUSH:
        instruction->value = (int32_t)(int8_t)bytes[1];
        break;
    case BYTECODE_SIPUSH:
        instruction->value = (int16_t)read_u2(bytes + 1);
        break;
    case BYTECODE_IINC:
        instruction->index = bytes[1];
        instruction->value = (int32_t)(int8_t)bytes[2];
        break;
    case BYTECODE_RET:
    case BYTECODE_NEWARRAY:
        instruction->index = bytes[1];
        break;
    case BYTECODE_WIDE:
        decode_wide(instruction, bytes);
        break;
    default:
        decode_switch(instruction, code);
    }
}

struct instruction instruction_decode_irregular(const uint8_t *code, uint32_t bci) {
    const struct bytecode_info *info = &bytecode_table[code[bci]];
    struct instruction instruction = {.opcode = code[bci], .traits = info->traits, .bci = bci, .length = info->length};
    decode_irregular(&instruction, code);
    return instruction;
}

static int64_t varying_length(const uint8_t *code, uint32_t code_length, uint32_t bci) {
    if (code[bci] != BYTECODE_WIDE) {
        if (bci + switch_length(code, bci, 0) > code_length)
            return 0;
        int64_t case_count = switch_case_count(code, bci);
        return case_count < (code[bci] == BYTECODE_TABLESWITCH) ? 0 : switch_length(code, bci, case_count);
    }
    if (bci + 1 == code_length || code[bci + 1] >= BYTECODE_COUNT)
        return 0;
    enum bytecode widened = code[bci + 1];
    const struct bytecode_info *info = &bytecode_table[widened];
    if (widened == BYTECODE_IINC)
        return WIDE_IINC_LENGTH;
    bool names_local = info->traits & (TRAIT_LOADS_LOCAL | TRAIT_STORES_LOCAL) || widened == BYTECODE_RET;
    return names_local && info->length == 2 ? WIDE_LENGTH : 0;
}

uint32_t instruction_checked_length(const uint8_t *code, uint32_t code_length, uint32_t bci) {
    if (code[bci] >= BYTECODE_COUNT)
        return 0;
    int64_t length = bytecode_table[code[bci]].length;
    if (length == 0)
        length = varying_length(code, code_length, bci);
    return length <= code_length - bci ? (uint32_t)length : 0;
}

struct switch_case instruction_case(const struct instruction *instruction, int32_t index) {
    if (instruction->opcode == BYTECODE_LOOKUPSWITCH) {
        const uint8_t *pair = instruction->cases + (size_t)index * 8;
        return (struct switch_case){read_s4(pair), instruction->bci + read_u4(pair + 4)};
    }
    int32_t low = read_s4(instruction->cases - 8);
    return (struct switch_case){low + index, instruction->bci + read_u4(instruction->cases + (size_t)index * 4)};
}

uint32_t instruction_target_count(const struct instruction *instruction) {
    if (instruction->traits & TRAIT_SWITCHES)
        return (uint32_t)instruction->value + 1;
    return instruction->traits & TRAIT_BRANCHES ? 1 : 0;
}

uint32_t instruction_target(const struct instruction *instruction, uint32_t position) {
    return position == 0 ? instruction->target : instruction_case(instruction, (int32_t)position - 1).target;
}

struct shuffle bytecode_shuffle(enum bytecode opcode) {
    static const struct shuffle shuffles[] = {
        {1, ""},       /* pop */
        {2, ""},       /* pop2 */
        {1, "00"},     /* dup */
        {2, "101"},    /* dup_x1 */
        {3, "2012"},   /* dup_x2 */
        {2, "0101"},   /* dup2 */
        {3, "12012"},  /* dup2_x1 */
        {4, "230123"}, /* dup2_x2 */
        {2, "10"},     /* swap */
    };
    ASSERT(bytecode_table[opcode].traits & TRAIT_SHUFFLES, "only shuffles have a row");
    return shuffles[opcode - BYTECODE_POP];
}

static const char *member_descriptor(const struct constant_pool *pool, uint32_t index) {
    return pool_text(pool, pool_member_descriptor_index(pool, index)).bytes;
}

/* On the operand stack, every type narrower than int is an int. */
static enum type stack_type(char letter) {
    enum type type = letter == 'A' ? TYPE_REFERENCE : type_from_letter(letter);
    return type != TYPE_VOID && type_table[type].size_shift < type_table[TYPE_INT].size_shift ? TYPE_INT : type;
}

uint32_t instruction_argument_slots(const struct instruction *instruction, const struct constant_pool *pool) {
    bool has_receiver = instruction->opcode != BYTECODE_INVOKESTATIC && instruction->opcode != BYTECODE_INVOKEDYNAMIC;
    return descriptor_parameter_slots(member_descriptor(pool, instruction->index)) + has_receiver;
}

enum type constant_type(const struct constant_pool *pool, uint32_t index) {
    switch (pool_tag(pool, index)) {
    case CONSTANT_INTEGER:
        return TYPE_INT;
    case CONSTANT_FLOAT:
        return TYPE_FLOAT;
    case CONSTANT_LONG:
        return TYPE_LONG;
    case CONSTANT_DOUBLE:
        return TYPE_DOUBLE;
    case CONSTANT_DYNAMIC:
        return stack_type(*member_descriptor(pool, index));
    default:
        return TYPE_REFERENCE;
    }
}

static struct stack_effect field_effect(const struct instruction *instruction, const struct constant_pool *pool) {
    enum bytecode opcode = instruction->opcode;
    enum type type = stack_type(*member_descriptor(pool, instruction->index));
    uint32_t object_slots = opcode == BYTECODE_GETFIELD || opcode == BYTECODE_PUTFIELD;
    if (opcode == BYTECODE_GETFIELD || opcode == BYTECODE_GETSTATIC)
        return (struct stack_effect){object_slots, type};
    return (struct stack_effect){object_slots + type_table[type].slots, TYPE_VOID};
}

static struct stack_effect fixed_effect(const struct bytecode_info *info) {
    struct stack_effect effect = {0, *info->pushes ? stack_type(*info->pushes) : TYPE_VOID};
    for (const char *operand = info->pops; *operand; operand++)
        effect.pops += type_table[stack_type(*operand)].slots;
    return effect;
}

struct stack_effect instruction_effect(const struct instruction *instruction, const struct constant_pool *pool) {
    ASSERT(!(instruction->traits & TRAIT_SHUFFLES), "a shuffle has no single result");
    if (instruction->traits & TRAIT_INVOKES) {
        const char *result = descriptor_result(member_descriptor(pool, instruction->index));
        return (struct stack_effect){instruction_argument_slots(instruction, pool), stack_type(*result)};
    }
    switch (instruction->opcode) {
    case BYTECODE_LDC:
    case BYTECODE_LDC_W:
    case BYTECODE_LDC2_W:
        return (struct stack_effect){0, constant_type(pool, instruction->index)};
    case BYTECODE_GETSTATIC:
    case BYTECODE_PUTSTATIC:
    case BYTECODE_GETFIELD:
    case BYTECODE_PUTFIELD:
        return field_effect(instruction, pool);
    case BYTECODE_MULTIANEWARRAY:
        return (struct stack_effect){(uint32_t)instruction->value, TYPE_REFERENCE};
    case BYTECODE_JSR:
    case BYTECODE_JSR_W:
        return (struct stack_effect){0, TYPE_REFERENCE};
    default:
        return fixed_effect(&bytecode_table[instruction->opcode]);
    }
}
