/* Decoding bytecode, for everything that reads it. */
#pragma once
#include "merapi/code/bytecode_table.h"
#include "merapi/object/constant_pool.h"

enum bytecode_trait {
    TRAIT_BRANCHES = 1 << 0, /* Has one target. */
    TRAIT_SWITCHES = 1 << 1,
    TRAIT_STOPS = 1 << 2, /* Never goes on to the next instruction. */
    TRAIT_POOL = 1 << 3,  /* Names a constant pool entry. */
    TRAIT_INVOKES = 1 << 4,
    TRAIT_LOADS_LOCAL = 1 << 5,
    TRAIT_STORES_LOCAL = 1 << 6,
    TRAIT_SHUFFLES = 1 << 7, /* pop, dup and swap. */
};

#define AS_BYTECODE(name, opcode, length, pops, pushes, traits) BYTECODE_##name = (opcode),
enum bytecode { FOR_EACH_BYTECODE(AS_BYTECODE) BYTECODE_COUNT };

enum { SHORT_FORMS_PER_TYPE = 4 }; /* iload_0 to iload_3. */

struct bytecode_info {
    const char *name;
    const char *pops;
    const char *pushes;
    uint8_t length;
    uint8_t traits;
};
extern const struct bytecode_info bytecode_table[BYTECODE_COUNT];

struct instruction {
    enum bytecode opcode; /* For a wide instruction, the one that is widened. */
    uint8_t traits;
    bool is_wide;
    uint32_t bci;
    uint32_t length;
    uint32_t index;  /* A local (of iload_0 too), a pool entry, or newarray's type. */
    int32_t value;   /* bipush and sipush's constant, iinc's step, multianewarray's dimensions, or a switch's cases. */
    uint32_t target; /* A branch's bci, or a switch's default. */
    const uint8_t *cases;
};

struct instruction instruction_decode_irregular(const uint8_t *code, uint32_t bci); /* For instruction_decode. */

/* The code has been checked, so the instruction is whole and its opcode is known. Inline, because every pass over
 * bytecode calls it for each instruction, and most use little of the result. */
static inline struct instruction instruction_decode(const uint8_t *code, uint32_t bci) {
    const uint8_t *bytes = code + bci;
    enum bytecode opcode = bytes[0];
    ASSERT(opcode < BYTECODE_COUNT, "the code has been checked");
    const struct bytecode_info *info = &bytecode_table[opcode];
    struct instruction instruction = {.opcode = opcode, .traits = info->traits, .bci = bci, .length = info->length};
    if (info->traits & (TRAIT_LOADS_LOCAL | TRAIT_STORES_LOCAL)) {
        uint32_t first_short_form = info->traits & TRAIT_LOADS_LOCAL ? BYTECODE_ILOAD_0 : BYTECODE_ISTORE_0;
        instruction.index = info->length == 1 ? (opcode - first_short_form) % SHORT_FORMS_PER_TYPE : bytes[1];
    } else if (info->traits & TRAIT_POOL) {
        instruction.index = opcode == BYTECODE_LDC ? bytes[1] : read_u2(bytes + 1);
        if (opcode == BYTECODE_MULTIANEWARRAY)
            instruction.value = bytes[3];
    } else if (info->traits & TRAIT_BRANCHES) {
        int32_t offset = info->length == 3 ? (int16_t)read_u2(bytes + 1) : (int32_t)read_u4(bytes + 1);
        instruction.target = bci + (uint32_t)offset;
    } else if (info->length != 1) {
        return instruction_decode_irregular(code, bci);
    }
    return instruction;
}

struct switch_case {
    int32_t key;
    uint32_t target;
};
struct switch_case instruction_case(const struct instruction *instruction, int32_t index);

/* Where a branch or a switch can go, the default first. Other instructions have no targets. */
uint32_t instruction_target_count(const struct instruction *instruction);
uint32_t instruction_target(const struct instruction *instruction, uint32_t position);

/* For code that has not been checked: the instruction's length, or 0 if it is undefined or not whole. */
uint32_t instruction_checked_length(const uint8_t *code, uint32_t code_length, uint32_t bci);

/* A switch's operands start at the next multiple of four. */
static inline uint32_t switch_operands_bci(uint32_t bci) {
    return (bci + 4) & ~3U;
}

/* A shuffle takes `pops` slots, and pushes them back by `pushes`, whose digits count from the deepest one. */
struct shuffle {
    uint8_t pops;
    const char *pushes;
};
struct shuffle bytecode_shuffle(enum bytecode opcode);

/* The slots that a call takes from the stack, with the receiver. */
uint32_t instruction_argument_slots(const struct instruction *instruction, const struct constant_pool *pool);

/* The type of a loadable constant; int stands for the narrower types too. */
enum type constant_type(const struct constant_pool *pool, uint32_t index);

/* What any instruction but a shuffle does to the operand stack. A return address counts as a reference. These
 * functions intern no symbol, so any thread may call them. */
struct stack_effect {
    uint32_t pops;    /* In slots. */
    enum type pushes; /* TYPE_VOID if nothing. */
};
struct stack_effect instruction_effect(const struct instruction *instruction, const struct constant_pool *pool);
