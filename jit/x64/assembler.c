/* The code buffer: operand encoding, labels, and installation in the code cache. */
#include "jit/x64/encoding.h"
#include "merapi/base/flags.h"

enum { FIRST_CAPACITY = 2048, MODRM_HAS_SIB = 4, SIB_NO_INDEX = 4, SIB_NO_BASE = 5 };

struct processor_features processor;

void processor_detect(void) {
    __builtin_cpu_init();
    processor.has_bmi2 = __builtin_cpu_supports("bmi2");
}

void encode_grow(struct assembler *code) {
    code->bytes.capacity = MAX(2 * code->bytes.capacity, FIRST_CAPACITY);
    code->bytes.items = memory_reallocate(code->bytes.items, code->bytes.capacity);
}

void assembler_free(struct assembler *code) {
    VECTOR_FREE(&code->bytes);
    VECTOR_FREE(&code->labels);
    VECTOR_FREE(&code->fixups);
    VECTOR_FREE(&code->marks);
    VECTOR_FREE(&code->entries);
}

static uint32_t three_fields(uint32_t high, uint32_t middle, uint32_t low) {
    return high << 6 | (middle & 7) << 3 | (low & 7);
}

static void encode_memory(struct assembler *code, uint32_t reg, struct operand rm) {
    ASSERT(rm.kind == OPERAND_MEMORY && fits_32_bits(rm.value) && rm.index != RSP, "the address can be encoded");
    uint32_t index = rm.index == NO_REGISTER ? SIB_NO_INDEX : rm.index;
    if (rm.reg == NO_REGISTER) {
        encode_byte(code, three_fields(0, reg, MODRM_HAS_SIB));
        encode_byte(code, three_fields(rm.shift, index, SIB_NO_BASE));
        encode_bytes(code, (uint64_t)rm.value, 4);
        return;
    }
    uint32_t mode = fits_8_bits(rm.value) ? 1 : 2;
    if (rm.value == 0 && (rm.reg & 7) != RBP)
        mode = 0;
    bool has_sib = rm.index != NO_REGISTER || (rm.reg & 7) == RSP;
    encode_byte(code, three_fields(mode, reg, has_sib ? MODRM_HAS_SIB : rm.reg));
    if (has_sib)
        encode_byte(code, three_fields(rm.shift, index, rm.reg));
    encode_bytes(code, (uint64_t)rm.value, mode * mode);
}

static void encode_operands(struct assembler *code, uint32_t reg, struct operand rm) {
    if (rm.kind == OPERAND_REGISTER)
        encode_byte(code, three_fields(3, reg, rm.reg));
    else
        encode_memory(code, reg, rm);
}

/* The R, X and B bits. NO_REGISTER has bit 3 clear. */
static uint32_t extension_bits(uint32_t reg, struct operand rm) {
    return (reg & 8) >> 1 | (rm.index & 8U) >> 2 | (rm.reg & 8U) >> 3;
}

void encode(struct assembler *code, uint32_t prefix, uint32_t form, uint32_t opcode, uint32_t reg, struct operand rm) {
    if (prefix)
        encode_byte(code, prefix);
    uint32_t rex = (form & ENCODE_WIDE ? 8 : 0) | extension_bits(reg, rm);
    bool names_low_byte = (form & ENCODE_BYTE_REGISTER && reg >= RSP) ||
                          (form & ENCODE_BYTE_OPERAND && rm.kind == OPERAND_REGISTER && rm.reg >= RSP);
    if (rex || names_low_byte)
        encode_byte(code, 0x40 | rex);
    if (opcode > 0xffff)
        encode_byte(code, opcode >> 16);
    if (opcode > 0xff)
        encode_byte(code, opcode >> 8);
    encode_byte(code, opcode);
    encode_operands(code, reg, rm);
}

void encode_sized(struct assembler *code, enum width width, uint32_t byte_opcode, uint32_t reg, struct operand rm) {
    if (width == WIDTH_8)
        encode(code, 0, ENCODE_BYTE_REGISTER | ENCODE_BYTE_OPERAND, byte_opcode, reg, rm);
    else
        encode(code, width == WIDTH_16 ? PREFIX_16 : 0, wide_if_64(width), byte_opcode + 1, reg, rm);
}

static uint32_t vex_prefix_bits(uint32_t prefix) {
    switch (prefix) {
    case PREFIX_16:
        return 1;
    case PREFIX_FLOAT:
        return 2;
    case PREFIX_DOUBLE:
        return 3;
    default:
        return 0;
    }
}

void encode_vex(struct assembler *code, uint32_t prefix, uint32_t form, uint32_t opcode, uint32_t reg, uint32_t source,
                struct operand rm) {
    uint32_t map = 1;
    if (opcode > 0xffff)
        map = (opcode >> 8 & 0xff) == 0x38 ? 2 : 3;
    encode_byte(code, 0xc4);
    encode_byte(code, (~extension_bits(reg, rm) & 7) << 5 | map);
    encode_byte(code, (form & ENCODE_WIDE ? 0x80 : 0) | (~source & 15) << 3 | vex_prefix_bits(prefix));
    encode_byte(code, opcode);
    encode_operands(code, reg, rm);
}

void encode_displacement(struct assembler *code, struct label label, const void *address, uint32_t size) {
    encode_bytes(code, 0, size);
    VECTOR_PUSH(&code->fixups,
                (struct fixup){assembler_offset(code), label.id, (uint32_t)(uintptr_t)address, (uint8_t)size});
}

struct label label_new(struct assembler *code) {
    VECTOR_PUSH(&code->labels, (struct label_state){.offset = -1});
    return (struct label){(uint32_t)code->labels.count};
}

struct label label_new_near(struct assembler *code) {
    struct label label = label_new(code);
    code->labels.items[label.id - 1].is_near = true;
    return label;
}

void label_bind(struct assembler *code, struct label label) {
    code->labels.items[label.id - 1].offset = (int32_t)assembler_offset(code);
}

int32_t label_offset(const struct assembler *code, struct label label) {
    return code->labels.items[label.id - 1].offset;
}

void assembler_mark(struct assembler *code, int32_t bci) {
    if (code->marks.count && code->marks.items[code->marks.count - 1].offset == assembler_offset(code))
        code->marks.count--;
    if (!code->marks.count || code->marks.items[code->marks.count - 1].bci != bci)
        VECTOR_PUSH(&code->marks, (struct code_mark){assembler_offset(code), bci});
}

static void apply_fixup(const struct assembler *code, const struct fixup *fixup, uint8_t *instructions) {
    int64_t target = (int64_t)fixup->address - (int64_t)(uintptr_t)instructions;
    if (fixup->label) {
        target = label_offset(code, (struct label){fixup->label});
        GUARANTEE(target >= 0, "every label that is used is bound");
    }
    int32_t displacement = (int32_t)(target - fixup->end);
    if (fixup->size == sizeof displacement) {
        memcpy(instructions + fixup->end - sizeof displacement, &displacement, sizeof displacement);
        return;
    }
    GUARANTEE(fits_8_bits(displacement), "a near label is near");
    instructions[fixup->end - 1] = (uint8_t)displacement;
}

struct compiled_code *assembler_install(struct assembler *code, enum code_kind kind, const char *name,
                                        struct body *body) {
    emit_trap(code); /* So that a return address at the very end still lies in this blob. */
    struct compiled_code *blob = code_allocate(kind, assembler_offset(code), (uint32_t)code->marks.count,
                                               (uint32_t)code->entries.count, code->data_size);
    if (!blob)
        return NULL;
    blob->name = name;
    blob->body = body;
    memcpy(blob->instructions, code->bytes.items, code->bytes.count);
    for (size_t i = 0; i < code->fixups.count; i++)
        apply_fixup(code, &code->fixups.items[i], blob->instructions);
    for (size_t i = 0; i < code->marks.count; i++)
        code_marks(blob)[i] = code->marks.items[i];
    for (size_t i = 0; i < code->entries.count; i++)
        code_entries(blob)[i] = code->entries.items[i];
    code_publish(blob);
    if (flags.print_assembly && kind == CODE_COMPILED)
        code_disassemble(blob);
    return blob;
}

const uint8_t *assembler_install_stub(struct assembler *code, enum code_kind kind, const char *name,
                                      struct body *body) {
    struct compiled_code *blob = assembler_install(code, kind, name, body);
    if (!blob)
        fatal("The code cache has no room for a stub. Raise -XX:ReservedCodeCacheSize.");
    return blob->instructions;
}
