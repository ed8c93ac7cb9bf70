/* The grammar of names and descriptors (JVMS 4.2 and 4.3). Before version 49, names are Java identifiers. */
#include <string.h>

#include "vm/classfile/format.h"

enum text_use {
    USE_CLASS_NAME = 1 << 0,
    USE_FIELD_NAME = 1 << 1,
    USE_METHOD_NAME = 1 << 2,
    USE_FIELD_DESCRIPTOR = 1 << 3,
    USE_METHOD_DESCRIPTOR = 1 << 4,
    USE_ANY_NAME = USE_CLASS_NAME | USE_FIELD_NAME | USE_METHOD_NAME,
};

enum { MAX_DIMENSIONS = 255 };

/* The names in which a byte is not an ordinary character. */
static const uint8_t special_in[UINT8_MAX + 1] = {
    ['.'] = USE_ANY_NAME, [';'] = USE_ANY_NAME,    ['['] = USE_ANY_NAME,
    ['/'] = USE_ANY_NAME, ['<'] = USE_METHOD_NAME, ['>'] = USE_METHOD_NAME,
};

/* The parser has no Unicode tables, so every character beyond ASCII counts as a letter. */
static bool is_identifier_byte(uint8_t byte, bool is_first) {
    uint8_t lower_case = byte | ('a' - 'A');
    if ((lower_case >= 'a' && lower_case <= 'z') || byte == '_' || byte == '$' || byte > INT8_MAX)
        return true;
    return !is_first && byte >= '0' && byte <= '9';
}

static const char *skip_identifiers(const char *start, const char *end, enum text_use use) {
    const char *next = start;
    while (next < end && (is_identifier_byte((uint8_t)*next, next == start) ||
                          (*next == '/' && use == USE_CLASS_NAME && (next == start || next[-1] != '/'))))
        next++;
    return next;
}

/* Steps over the longest name at `start`, which may be empty. Only a class name has parts, joined by slashes. */
static const char *skip_name(const struct parser *parser, const char *start, const char *end, enum text_use use) {
    if (UNLIKELY(parser->version < FIRST_VERSION_WITH_GENERICS))
        return skip_identifiers(start, end, use);
    const char *name_end = start;
    for (const char *next = start;; next++) {
        const char *part = next;
        while (next < end && !(special_in[(uint8_t)*next] & use))
            next++;
        if (next == part)
            return name_end;
        if (next == end || *next != '/' || use != USE_CLASS_NAME)
            return next;
        name_end = next;
    }
}

static bool is_name(const struct parser *parser, struct pool_text text, enum text_use use) {
    const char *end = text.bytes + text.length;
    return text.length > 0 && skip_name(parser, text.bytes, end, use) == end;
}

/* Steps over a field descriptor; NULL if there is none. Two faults have errors of their own, which it records. */
static const char *skip_type(struct parser *parser, const char *start, const char *end) {
    const char *next = start;
    while (next < end && *next == '[')
        next++;
    if (next - start > MAX_DIMENSIONS) {
        format_reject(parser, "Array type descriptor has more than 255 dimensions");
        return NULL;
    }
    enum type type = next < end ? type_from_letter(*next++) : TYPE_NONE;
    if (type != TYPE_REFERENCE)
        return type == TYPE_NONE || type == TYPE_VOID ? NULL : next;
    const char *name_end = skip_name(parser, next, end, USE_CLASS_NAME);
    if (name_end > next && name_end < end && *name_end == ';')
        return name_end + 1;
    if (parser->version >= FIRST_VERSION_WITH_GENERICS && memchr(next, ';', (size_t)(end - next)))
        format_reject(parser, "Class name is empty or contains illegal character in descriptor");
    return NULL;
}

static bool is_field_descriptor(struct parser *parser, struct pool_text text) {
    return skip_type(parser, text.bytes, text.bytes + text.length) == text.bytes + text.length;
}

static bool is_method_descriptor(struct parser *parser, struct pool_text text, uint16_t *parameter_slots) {
    const char *end = text.bytes + text.length;
    const char *next = text.bytes;
    if (next == end || *next++ != '(')
        return false;
    uint32_t slots = 0;
    while (next && next < end && *next != ')') {
        slots += type_table[type_from_letter(*next)].slots;
        next = skip_type(parser, next, end);
    }
    if (!next || next++ == end)
        return false;
    *parameter_slots = (uint16_t)MIN(slots, UINT16_MAX);
    return (end - next == 1 && *next == 'V') || skip_type(parser, next, end) == end;
}

static bool suits(struct parser *parser, uint16_t index, enum text_use use) {
    struct pool_text text = pool_text(parser->pool, index);
    switch (use) {
    case USE_CLASS_NAME:
        return text.length > 0 && text.bytes[0] == '[' ? is_field_descriptor(parser, text) : is_name(parser, text, use);
    case USE_METHOD_NAME:
        return is_name(parser, text, use) || pool_text_is(text, "<init>") || pool_text_is(text, "<clinit>");
    case USE_FIELD_DESCRIPTOR:
        return is_field_descriptor(parser, text);
    case USE_METHOD_DESCRIPTOR:
        return is_method_descriptor(parser, text, &parser->notes[index].parameter_slots);
    default:
        return is_name(parser, text, use);
    }
}

static bool prove(struct parser *parser, uint16_t index, enum text_use use) {
    if (!(parser->notes[index].proven_uses & use) && !suits(parser, index, use))
        return false;
    parser->notes[index].proven_uses |= use;
    return true;
}

bool check_class_name(struct parser *parser, uint16_t name) {
    return prove(parser, name, USE_CLASS_NAME) ||
           format_reject(parser, "Illegal class name \"%.*s\"", TEXT_ARGUMENTS(pool_text(parser->pool, name)));
}

static bool reject_member_name(struct parser *parser, const char *kind, uint16_t name) {
    return format_fail(parser, "Illegal %s name \"%.*s\" in class %s", kind,
                       TEXT_ARGUMENTS(pool_text(parser->pool, name)), parser->class_name);
}

bool check_field_name(struct parser *parser, uint16_t name) {
    return prove(parser, name, USE_FIELD_NAME) || reject_member_name(parser, "field", name);
}

bool check_method_name(struct parser *parser, uint16_t name) {
    return prove(parser, name, USE_METHOD_NAME) || reject_member_name(parser, "method", name);
}

static bool reject_descriptor(struct parser *parser, const char *kind, uint16_t name, uint16_t descriptor) {
    struct pool_text name_text = name ? pool_text(parser->pool, name) : (struct pool_text){"", 0};
    return format_fail(parser, "%s \"%.*s\" in class %s has illegal signature \"%.*s\"", kind,
                       TEXT_ARGUMENTS(name_text), parser->class_name,
                       TEXT_ARGUMENTS(pool_text(parser->pool, descriptor)));
}

bool check_field_descriptor(struct parser *parser, uint16_t name, uint16_t descriptor) {
    return prove(parser, descriptor, USE_FIELD_DESCRIPTOR) || reject_descriptor(parser, "Field", name, descriptor);
}

bool check_method_descriptor(struct parser *parser, uint16_t name, uint16_t descriptor) {
    return prove(parser, descriptor, USE_METHOD_DESCRIPTOR) || reject_descriptor(parser, "Method", name, descriptor);
}

bool check_initializer_descriptor(struct parser *parser, uint16_t name, uint16_t descriptor) {
    struct pool_text name_text = pool_text(parser->pool, name);
    if (name_text.bytes[0] != '<')
        return true;
    struct pool_text text = pool_text(parser->pool, descriptor);
    bool takes_nothing = parser->version >= FIRST_VERSION_WITH_METHOD_HANDLES && pool_text_is(name_text, "<clinit>");
    bool is_valid = takes_nothing ? pool_text_is(text, "()V") : text.length > 0 && text.bytes[text.length - 1] == 'V';
    return is_valid || reject_descriptor(parser, "Method", name, descriptor);
}
