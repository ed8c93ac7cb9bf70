/* The format of the Code attribute and of its own attributes. The instructions are the verifier's to check. */
#include "merapi/base/key_map.h"
#include "merapi/base/vector.h"
#include "vm/classfile/format.h"

enum { HANDLER_ROW_SIZE = 8, LINE_ROW_SIZE = 4, VARIABLE_ROW_SIZE = 10 };

/* A variable is known by its start, length, name and slot, which fill 64 bits. */
enum { VARIABLE_NAME_SHIFT = 16 };
enum variable_state { VARIABLE_ABSENT, VARIABLE_DECLARED, VARIABLE_TYPED };

struct code_tables {
    uint32_t length;
    uint16_t max_locals;
    struct key_map variables;
    VECTOR(uint64_t) typed_variables; /* Matched at the end, since the tables come in any order. */
};

static void code_tables_free(struct code_tables *code) {
    key_map_free(&code->variables);
    VECTOR_FREE(&code->typed_variables);
}

bool check_line_numbers(struct parser *parser, const struct code_tables *code, uint32_t length) {
    uint32_t count = format_u2(parser);
    if (length != 2 + count * LINE_ROW_SIZE)
        return format_reject(parser, "LineNumberTable attribute has wrong length");
    if (!format_expect(parser, count * LINE_ROW_SIZE))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (read_u2(parser->next + i * LINE_ROW_SIZE) >= code->length)
            return format_reject(parser, "Invalid pc in LineNumberTable");
    }
    return true;
}

static struct pool_text variable_name(const struct parser *parser, uint64_t variable) {
    return pool_text(parser->pool, (uint16_t)(variable >> VARIABLE_NAME_SHIFT));
}

static bool reject_duplicate(struct parser *parser, enum attribute_kind kind, uint64_t variable) {
    return format_reject(parser, "Duplicated %s attribute entry for '%.*s'", attribute_table[kind].name,
                         TEXT_ARGUMENTS(variable_name(parser, variable)));
}

static bool note_variable(struct parser *parser, struct code_tables *code, enum attribute_kind kind,
                          uint64_t variable) {
    if (kind == ATTRIBUTE_VARIABLE_TYPES) {
        VECTOR_PUSH(&code->typed_variables, variable);
        return true;
    }
    uint32_t *state = key_map_slot(&code->variables, variable);
    if (*state != VARIABLE_ABSENT && parser->version >= FIRST_VERSION_WITH_GENERICS)
        return reject_duplicate(parser, kind, variable);
    *state = VARIABLE_DECLARED;
    return true;
}

static bool check_variable(struct parser *parser, struct code_tables *code, enum attribute_kind kind,
                           const uint8_t *row) {
    const char *table = attribute_table[kind].name;
    uint32_t start = read_u2(row);
    uint32_t length = read_u2(row + 2);
    uint16_t name = read_u2(row + 4);
    uint16_t descriptor = read_u2(row + 6);
    uint32_t slot = read_u2(row + 8);
    if (start >= code->length)
        return format_reject(parser, "Invalid start_pc %u in %s", start, table);
    if (start + length > code->length)
        return format_reject(parser, "Invalid length %u in %s", length, table);
    if (!format_has(parser, name, CONSTANT_UTF8))
        return format_reject(parser, "Name index %u in %s has bad constant type", name, table);
    if (!format_has(parser, descriptor, CONSTANT_UTF8))
        return format_reject(parser, "Signature index %u in %s has bad constant type", descriptor, table);
    if (!check_field_name(parser, name))
        return false;
    uint32_t slot_count = 1;
    if (kind == ATTRIBUTE_VARIABLES) {
        if (!check_field_descriptor(parser, name, descriptor))
            return false;
        slot_count = type_table[type_from_letter(*pool_text(parser->pool, descriptor).bytes)].slots;
    }
    if (slot + slot_count > code->max_locals)
        return format_reject(parser, "Invalid index %u in %s", slot, table);
    return note_variable(parser, code, kind,
                         (uint64_t)read_u4(row) << 32 | (uint64_t)name << VARIABLE_NAME_SHIFT | slot);
}

bool check_variables(struct parser *parser, struct code_tables *code, enum attribute_kind kind, uint32_t length) {
    uint32_t count = format_u2(parser);
    if (length != 2 + count * VARIABLE_ROW_SIZE)
        return format_reject(parser, "%s has wrong length", attribute_table[kind].name);
    if (!format_expect(parser, count * VARIABLE_ROW_SIZE))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!check_variable(parser, code, kind, parser->next + i * VARIABLE_ROW_SIZE))
            return false;
    }
    return true;
}

/* Types without any variables are let through: tools that strip debugging tables leave them behind. */
static bool check_variable_types(struct parser *parser, struct code_tables *code) {
    for (size_t i = 0; code->variables.count > 0 && i < code->typed_variables.count; i++) {
        uint64_t variable = code->typed_variables.items[i];
        uint32_t *state = key_map_slot(&code->variables, variable);
        if (*state == VARIABLE_ABSENT)
            return format_fail(parser, "LVTT entry for '%.*s' in class file %s does not match any LVT entry",
                               TEXT_ARGUMENTS(variable_name(parser, variable)), parser->class_name);
        if (*state == VARIABLE_TYPED)
            return reject_duplicate(parser, ATTRIBUTE_VARIABLE_TYPES, variable);
        *state = VARIABLE_TYPED;
    }
    return true;
}

static bool check_handlers(struct parser *parser, uint32_t code_length) {
    uint32_t count = format_u2(parser);
    if (!format_expect(parser, count * HANDLER_ROW_SIZE))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        uint16_t start = format_u2(parser);
        uint16_t end = format_u2(parser);
        uint16_t target = format_u2(parser);
        uint16_t caught = format_u2(parser);
        if (start >= end || end > code_length)
            return format_reject(parser, "Illegal exception table range");
        if (target >= code_length)
            return format_reject(parser, "Illegal exception table handler");
        if (caught && !format_has(parser, caught, CONSTANT_CLASS))
            return format_reject(parser, "Catch type in exception table has bad constant type");
    }
    return true;
}

bool parse_code(struct parser *parser, struct method *method, uint32_t length) {
    if (method->access & (ACC_NATIVE | ACC_ABSTRACT))
        return format_reject(parser, "Code attribute in native or abstract methods");
    method->code = parser->next;
    if (!parser->is_checking)
        return true;
    CLEANUP(code_tables_free) struct code_tables code = {0};
    format_u2(parser); /* Any max_stack will do. */
    code.max_locals = format_u2(parser);
    code.length = format_u4(parser);
    if (code.max_locals < method->argument_slots)
        return format_reject(parser, "Arguments can't fit into locals");
    if (code.length == 0 || code.length > UINT16_MAX)
        return format_reject(parser, "Invalid method Code length %u", code.length);
    struct attribute_owner owner = {.place = IN_CODE, .code = &code};
    if (!format_skip(parser, code.length) || !check_handlers(parser, code.length) || !parse_attributes(parser, &owner))
        return false;
    if (parser->next - method->code != length)
        return format_reject(parser, "Code segment has wrong length");
    return check_variable_types(parser, &code);
}
