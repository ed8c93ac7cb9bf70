/* The x86-64 registers and their roles. Code outside this folder uses only the roles.
 *
 * The calling convention of all tiers: REGISTER_METHOD holds the callee; the first ARGUMENT_REGISTER_COUNT argument
 * slots are in argument_registers, as untyped bits; further slots are on the stack, the last one on top; the result
 * is in REGISTER_RESULT. Only the frame pointer and the thread survive a call. The stack pointer is 8-aligned, and
 * after a call with slots on the stack the caller works it out again from its frame pointer. */
#pragma once
#include "merapi/base/support.h"

enum __attribute__((packed)) machine_register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    XMM0,
    XMM15 = XMM0 + 15,
    REGISTER_COUNT,
    NO_REGISTER = REGISTER_COUNT,

    REGISTER_STACK = RSP,
    REGISTER_FRAME = RBP,
    REGISTER_THREAD = R15,
    REGISTER_METHOD = RBX,
    REGISTER_RESULT = RAX,
    REGISTER_INSTRUCTION = R13, /* In the interpreter. C code preserves it. */
    REGISTER_PRESERVED = R12,   /* Survives a call into C. */
    /* Any emit_ function may overwrite these two. */
    REGISTER_SCRATCH = RAX,
    REGISTER_FLOAT_SCRATCH = XMM15,
    /* No argument is passed in these, and tiers 0 and 1 keep no value in them from one instruction to the next. */
    REGISTER_TEMPORARY = RCX,
    REGISTER_SPARE = RDX, /* Division overwrites it. */
    FIRST_FLOAT_REGISTER = XMM0,
};

enum { ARGUMENT_REGISTER_COUNT = 8 };
static const enum machine_register argument_registers[ARGUMENT_REGISTER_COUNT] = {RSI, RDI, R8, R9, R10, R11, R12, R14};

typedef uint32_t register_set;
#define REGISTER_BIT(reg) ((register_set)1 << (reg))
#define INTEGER_VALUE_REGISTERS (REGISTER_BIT(RBX) | REGISTER_BIT(RSI) | REGISTER_BIT(RDI) | (register_set)0x7f00)
#define FLOAT_VALUE_REGISTERS ((register_set)0x7fff0000)

static inline bool register_is_float(enum machine_register reg) {
    return reg >= XMM0 && reg <= XMM15;
}
