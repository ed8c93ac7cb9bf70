/* What the parts of the parser share. Their functions return false once the file has been rejected.
 *   [format.first]  The first error stands. Reading past the end is one, and gives zeros, so a run of reads needs
 *                   no check until something is done with their values. */
#pragma once
#include "merapi/classfile/parser.h"
#include "merapi/object/attribute_table.h"

enum {
    FIRST_VERSION_WITH_SHORTEST_UTF8 = 48,
    FIRST_VERSION_WITH_GENERICS = 49,
    FIRST_VERSION_WITH_STACK_MAPS = 50,
    FIRST_VERSION_WITH_METHOD_HANDLES = 51,
    FIRST_VERSION_WITH_DEFAULT_METHODS = 52,
    FIRST_VERSION_WITH_MODULES = 53,
    FIRST_VERSION_WITH_DYNAMIC_CONSTANTS = 55,
    FIRST_VERSION_WITH_PREVIEWS = 56,
    FIRST_VERSION_ALWAYS_STRICT = 61,
};

/* What has been found out about a Utf8 entry, so that each is examined once however often it is used. */
struct text_note {
    uint8_t proven_uses;
    uint8_t attribute; /* One more than its attribute_kind; 0 if it has not been looked up. */
    uint16_t parameter_slots;
};

struct parser {
    const uint8_t *file;
    const uint8_t *next;
    const uint8_t *end;
    struct arena *arena;
    const struct parse_options *options;
    struct parsed_class *parsed;
    struct parse_error *error;
    struct constant_pool *pool;
    struct text_note *notes; /* By pool index. */
    const char *class_name;  /* For messages. */
    uint32_t bootstraps_needed;
    uint16_t version;
    uint8_t module_tag; /* Of a constant that only a module's descriptor may have, or 0. */
    bool is_checking;
    bool has_failed;
};

/* These record an error, and return false. The last two record a ClassFormatError, and the very last adds
 * " in class file NAME" to its message. */
bool format_fail_with(struct parser *parser, enum known_class class, const char *format, ...) PRINTF_FORMAT(3, 4)
    __attribute__((__cold__));
bool format_fail(struct parser *parser, const char *format, ...) PRINTF_FORMAT(2, 3) __attribute__((__cold__));
bool format_reject(struct parser *parser, const char *format, ...) PRINTF_FORMAT(2, 3) __attribute__((__cold__));

static inline bool format_expect(struct parser *parser, size_t size) {
    return LIKELY(size <= (size_t)(parser->end - parser->next)) || format_fail(parser, "Truncated class file");
}

static inline bool format_skip(struct parser *parser, size_t size) {
    if (!format_expect(parser, size))
        return false;
    parser->next += size;
    return true;
}

static inline uint8_t format_u1(struct parser *parser) {
    return format_skip(parser, 1) ? parser->next[-1] : 0;
}

static inline uint16_t format_u2(struct parser *parser) {
    return format_skip(parser, 2) ? read_u2(parser->next - 2) : 0;
}

static inline uint32_t format_u4(struct parser *parser) {
    return format_skip(parser, 4) ? read_u4(parser->next - 4) : 0;
}

static inline bool format_has(const struct parser *parser, uint32_t index, enum constant_tag tag) {
    return pool_tag(parser->pool, index) == tag;
}

static inline bool format_names_array(const struct parser *parser, uint32_t class_index) {
    struct pool_text name = pool_text(parser->pool, pool_first_index(parser->pool, class_index));
    return name.length > 0 && name.bytes[0] == '[';
}

/* For a pool_text in a format: "%.*s". */
#define TEXT_ARGUMENTS(text) (int)(text).length, (text).bytes

/* constants.c */
bool parse_constant_pool(struct parser *parser);

/* names.c. The indices are of Utf8 entries. */
bool check_class_name(struct parser *parser, uint16_t name);
bool check_field_name(struct parser *parser, uint16_t name);
bool check_method_name(struct parser *parser, uint16_t name);
bool check_field_descriptor(struct parser *parser, uint16_t name, uint16_t descriptor);
/* The name is 0 for a method type. Fills in the descriptor's parameter_slots. */
bool check_method_descriptor(struct parser *parser, uint16_t name, uint16_t descriptor);
bool check_initializer_descriptor(struct parser *parser, uint16_t name, uint16_t descriptor);

/* modifiers.c. Each takes the flags in the file, and leaves those that count. */
bool check_class_modifiers(struct parser *parser, uint16_t *access, bool is_inner);
bool check_field_modifiers(struct parser *parser, uint16_t *access);
bool check_method_modifiers(struct parser *parser, uint16_t *access, const struct symbol *name);

/* What an attribute table belongs to. */
struct attribute_owner {
    enum attribute_trait place;
    struct field *field;
    struct method *method;
    struct code_tables *code;
    uint32_t seen;        /* A bit for each attribute_kind. */
    uint16_t annotations; /* Those that the VM obeys. */
};

/* attributes.c. Reads the table at the cursor. */
bool parse_attributes(struct parser *parser, struct attribute_owner *owner);

/* code_attribute.c. The cursor is at the attribute's content. */
bool parse_code(struct parser *parser, struct method *method, uint32_t length);
bool check_line_numbers(struct parser *parser, const struct code_tables *code, uint32_t length);
bool check_variables(struct parser *parser, struct code_tables *code, enum attribute_kind kind, uint32_t length);

/* annotations.c. Reads a RuntimeVisibleAnnotations attribute as far as it is well-formed. */
uint16_t find_vm_annotations(const struct constant_pool *pool, struct attribute attribute);
