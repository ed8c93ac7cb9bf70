/* Moving data: between registers, memory and constants, plainly and atomically. */
#include "jit/x64/encoding.h"
#include "merapi/object/object.h"

enum { LARGEST_UNROLLED_CLEAR = 128, VECTOR_BYTES = 16 };

/* Opcodes that hold their register in the low three bits. */
static void encode_short_form(struct assembler *code, uint32_t form, uint32_t opcode, enum machine_register reg) {
    if (form & ENCODE_WIDE || reg >= R8)
        encode_byte(code, 0x40 | (form & ENCODE_WIDE ? 8 : 0) | reg >> 3);
    encode_byte(code, opcode | (reg & 7));
}

static void load_constant(struct assembler *code, enum width width, enum machine_register to, int64_t value) {
    if (width != WIDTH_64 || value == (uint32_t)value) {
        encode_short_form(code, 0, 0xb8, to);
        encode_bytes(code, (uint64_t)value, 4);
    } else if (fits_32_bits(value)) {
        encode(code, 0, ENCODE_WIDE, 0xc7, 0, in(to));
        encode_bytes(code, (uint64_t)value, 4);
    } else {
        encode_short_form(code, ENCODE_WIDE, 0xb8, to);
        encode_bytes(code, (uint64_t)value, 8);
    }
}

static void load_float_register(struct assembler *code, enum width width, enum machine_register to,
                                struct operand from) {
    if (from.kind == OPERAND_CONSTANT && from.value == 0) {
        encode(code, 0, 0, 0x0f57, to, in(to)); /* xorps */
    } else if (from.kind == OPERAND_CONSTANT) {
        load_constant(code, width, REGISTER_SCRATCH, from.value);
        encode(code, PREFIX_16, wide_if_64(width), 0x0f6e, to, in(REGISTER_SCRATCH));
    } else if (from.kind == OPERAND_REGISTER && register_is_float(from.reg)) {
        if (from.reg != to)
            encode(code, 0, 0, 0x0f28, to, from); /* movaps */
    } else if (from.kind == OPERAND_MEMORY) {
        encode(code, width == WIDTH_64 ? PREFIX_DOUBLE : PREFIX_FLOAT, 0, 0x0f10, to, from);
    } else {
        encode(code, PREFIX_16, wide_if_64(width), 0x0f6e, to, from);
    }
}

static void load_integer_register(struct assembler *code, enum width width, enum machine_register to,
                                  struct operand from) {
    if (from.kind == OPERAND_CONSTANT)
        load_constant(code, width, to, from.value);
    else if (width == WIDTH_8)
        encode(code, 0, ENCODE_BYTE_OPERAND, 0x0fb6, to, from);
    else if (width == WIDTH_16)
        encode(code, 0, 0, 0x0fb7, to, from);
    else if (width == WIDTH_32 || !operand_is(from, to))
        encode(code, 0, wide_if_64(width), 0x8b, to, from);
}

static void store(struct assembler *code, enum width width, struct operand to, struct operand from) {
    if (from.kind == OPERAND_CONSTANT && (width != WIDTH_64 || fits_32_bits(from.value))) {
        encode_sized(code, width, 0xc6, 0, to);
        encode_bytes(code, (uint64_t)from.value, 1U << MIN(width, WIDTH_32));
        return;
    }
    if (from.kind != OPERAND_REGISTER) {
        ASSERT(to.reg != REGISTER_SCRATCH && to.index != REGISTER_SCRATCH, "the scratch register is free");
        load_integer_register(code, width, REGISTER_SCRATCH, from);
        from = in(REGISTER_SCRATCH);
    }
    encode_sized(code, width, 0x88, from.reg, to);
}

void emit_move(struct assembler *code, enum width width, struct operand to, struct operand from) {
    bool from_float = from.kind == OPERAND_REGISTER && register_is_float(from.reg);
    if (to.kind == OPERAND_REGISTER && register_is_float(to.reg))
        load_float_register(code, width, to.reg, from);
    else if (from_float && to.kind == OPERAND_MEMORY)
        encode(code, width == WIDTH_64 ? PREFIX_DOUBLE : PREFIX_FLOAT, 0, 0x0f11, from.reg, to);
    else if (from_float)
        encode(code, PREFIX_16, wide_if_64(width), 0x0f7e, from.reg, to);
    else if (to.kind == OPERAND_REGISTER)
        load_integer_register(code, width, to.reg, from);
    else
        store(code, width, to, from);
}

void emit_sign_extend(struct assembler *code, enum width from_width, enum machine_register to, struct operand from) {
    if (from_width == WIDTH_8)
        encode(code, 0, ENCODE_BYTE_OPERAND, 0x0fbe, to, from);
    else if (from_width == WIDTH_16)
        encode(code, 0, 0, 0x0fbf, to, from);
    else
        encode(code, 0, ENCODE_WIDE, 0x63, to, from);
}

void emit_move_if(struct assembler *code, enum condition_code condition, enum width width, enum machine_register to,
                  struct operand from) {
    if (from.kind == OPERAND_CONSTANT) {
        load_constant(code, width, REGISTER_SCRATCH, from.value);
        from = in(REGISTER_SCRATCH);
    }
    encode(code, 0, wide_if_64(width), 0x0f40U + condition, to, from);
}

void emit_address(struct assembler *code, enum machine_register to, struct operand address) {
    if (address.index == NO_REGISTER && address.reg == NO_REGISTER)
        load_constant(code, WIDTH_64, to, address.value);
    else if (address.index == NO_REGISTER && address.value == 0)
        load_integer_register(code, WIDTH_64, to, in(address.reg));
    else
        encode(code, 0, ENCODE_WIDE, 0x8d, to, address);
}

void emit_push(struct assembler *code, struct operand value) {
    if (value.kind == OPERAND_REGISTER) {
        encode_short_form(code, 0, 0x50, value.reg);
    } else if (value.kind == OPERAND_MEMORY) {
        encode(code, 0, 0, 0xff, 6, value);
    } else {
        ASSERT(fits_32_bits(value.value), "a pushed constant is sign-extended from 32 bits");
        encode_byte(code, 0x68);
        encode_bytes(code, (uint64_t)value.value, 4);
    }
}

void emit_pop(struct assembler *code, enum machine_register to) {
    encode_short_form(code, 0, 0x58, to);
}

static bool is_read_by_another(const struct move *moves, uint32_t count, uint32_t index) {
    for (uint32_t i = 0; i < count; i++)
        if (i != index && (moves[i].from.reg == moves[index].to || moves[i].from.index == moves[index].to))
            return true;
    return false;
}

/* Every remaining move is on a cycle. Reading one register from a copy opens its cycle, which is then done whole
 * before the copy is needed again. */
static void break_cycle(struct assembler *code, struct move *moves, uint32_t count) {
    enum machine_register saved = moves[0].to;
    emit_move(code, WIDTH_64, in(REGISTER_SCRATCH), in(saved));
    for (uint32_t i = 0; i < count; i++) {
        if (moves[i].from.reg == saved)
            moves[i].from.reg = REGISTER_SCRATCH;
        if (moves[i].from.index == saved)
            moves[i].from.index = REGISTER_SCRATCH;
    }
}

void emit_parallel_moves(struct assembler *code, struct move *moves, uint32_t count) {
    for (uint32_t i = count; i-- > 0;)
        if (operand_is(moves[i].from, moves[i].to))
            moves[i] = moves[--count];
    while (count) {
        uint32_t ready = 0;
        while (ready < count && is_read_by_another(moves, count, ready))
            ready++;
        if (ready == count) {
            break_cycle(code, moves, count);
            continue;
        }
        emit_move(code, WIDTH_64, in(moves[ready].to), moves[ready].from);
        moves[ready] = moves[--count];
    }
}

void emit_compare_and_swap(struct assembler *code, enum width width, struct operand address,
                           enum machine_register replacement) {
    encode_byte(code, PREFIX_LOCK);
    encode_sized(code, width, 0x0fb0, replacement, address);
}

void emit_atomic_add(struct assembler *code, enum width width, struct operand address, enum machine_register value) {
    encode_byte(code, PREFIX_LOCK);
    encode_sized(code, width, 0x0fc0, value, address);
}

void emit_atomic_swap(struct assembler *code, enum width width, struct operand address, enum machine_register value) {
    encode_sized(code, width, 0x86, value, address);
}

/* A locked addition of zero, to a line that is ours and that no nearby load depends on, is cheaper than mfence. */
void emit_fence(struct assembler *code) {
    encode_byte(code, PREFIX_LOCK);
    encode(code, 0, 0, 0x83, 0, at(RSP, -64));
    encode_byte(code, 0);
}

void emit_spin_hint(struct assembler *code) {
    encode_bytes(code, 0x90f3, 2);
}

void emit_touch(struct assembler *code, enum machine_register object) {
    encode(code, 0, 0, 0x85, RAX, at(object, 0));
}

static void store_zero_vector(struct assembler *code, struct operand address) {
    encode(code, 0, 0, 0x0f11, REGISTER_FLOAT_SCRATCH, address);
}

/* Works down from the end, so that an odd word spills into the header and not into the next object. */
void emit_clear_object(struct assembler *code, enum machine_register object, struct operand size) {
    if (size.kind == OPERAND_CONSTANT && size.value <= OBJECT_HEADER_SIZE)
        return;
    emit_move(code, WIDTH_64, in(REGISTER_FLOAT_SCRATCH), constant(0));
    if (size.kind == OPERAND_CONSTANT && size.value <= LARGEST_UNROLLED_CLEAR) {
        for (int64_t end = size.value; end > OBJECT_HEADER_SIZE; end -= VECTOR_BYTES)
            store_zero_vector(code, at(object, end - VECTOR_BYTES));
        return;
    }
    if (size.kind == OPERAND_CONSTANT) {
        emit_move(code, WIDTH_32, in(REGISTER_SCRATCH), size);
        size = in(REGISTER_SCRATCH);
    }
    struct label loop = label_new_near(code);
    struct label test = label_new_near(code);
    emit_branch(code, ALWAYS, test);
    label_bind(code, loop);
    store_zero_vector(code, at_indexed(object, size.reg, 0, 0));
    label_bind(code, test);
    emit_operation(code, OPERATION_SUBTRACT, WIDTH_64, size, constant(VECTOR_BYTES));
    emit_branch(code, IF_NOT_NEGATIVE, loop);
}
