/* The bytes of x86-64 instructions. */
#pragma once
#include <string.h>

#include "jit/machine.h"

enum encoding_flag {
    ENCODE_WIDE = 1,          /* REX.W. */
    ENCODE_BYTE_REGISTER = 2, /* The reg field names a byte register. */
    ENCODE_BYTE_OPERAND = 4,  /* So does the r/m field, if it is a register. */
};

enum { PREFIX_LOCK = 0xf0, PREFIX_16 = 0x66, PREFIX_DOUBLE = 0xf2, PREFIX_FLOAT = 0xf3 };

struct processor_features {
    bool has_bmi2;
};
extern struct processor_features processor;
void processor_detect(void);

void encode_grow(struct assembler *code);

/* Appends the low `size` bytes of the value. */
static inline void encode_bytes(struct assembler *code, uint64_t value, uint32_t size) {
    if (UNLIKELY(code->bytes.capacity - code->bytes.count < sizeof value))
        encode_grow(code);
    memcpy(code->bytes.items + code->bytes.count, &value, sizeof value);
    code->bytes.count += size;
}

static inline void encode_byte(struct assembler *code, uint32_t value) {
    encode_bytes(code, value, 1);
}

static inline uint32_t wide_if_64(enum width width) {
    return width == WIDTH_64 ? ENCODE_WIDE : 0;
}

static inline bool fits_8_bits(int64_t value) {
    return value == (int8_t)value;
}

/* [prefix] [REX] opcode ModRM [SIB] [displacement]. An opcode above 0xff holds its escape bytes: 0x0f38xx. `reg` is a
 * register or an opcode extension. */
void encode(struct assembler *code, uint32_t prefix, uint32_t form, uint32_t opcode, uint32_t reg, struct operand rm);
/* For instructions whose byte form has the opcode given, and whose other forms have the next one. */
void encode_sized(struct assembler *code, enum width width, uint32_t byte_opcode, uint32_t reg, struct operand rm);
/* The same under a VEX prefix, with one more source register. */
void encode_vex(struct assembler *code, uint32_t prefix, uint32_t form, uint32_t opcode, uint32_t reg, uint32_t source,
                struct operand rm);
void encode_displacement(struct assembler *code, struct label label, const void *address, uint32_t size);
