/* The constant pool (JVMS 4.4). One pass finds the entries; in a file that is not trusted, a second checks that each
 * names entries of the right kinds, and a third that the names and descriptors suit their uses. */
#include "merapi/base/arena.h"
#include "merapi/base/memory.h"
#include "merapi/base/utf8.h"
#include "vm/classfile/format.h"

enum reference_kind {
    REFERENCE_GET_FIELD = 1,
    REFERENCE_PUT_STATIC = 4,
    REFERENCE_INVOKE_VIRTUAL,
    REFERENCE_INVOKE_STATIC,
    REFERENCE_INVOKE_SPECIAL,
    REFERENCE_NEW_INVOKE_SPECIAL,
    REFERENCE_INVOKE_INTERFACE,
};

static const struct {
    uint8_t size; /* After the tag; for Utf8, without the text. 0 for an unknown tag. */
    uint8_t first_version;
} tag_table[UINT8_MAX + 1] = {
    [CONSTANT_UTF8] = {2, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_INTEGER] = {4, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_FLOAT] = {4, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_LONG] = {8, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_DOUBLE] = {8, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_CLASS] = {2, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_STRING] = {2, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_FIELD] = {4, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_METHOD] = {4, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_INTERFACE_METHOD] = {4, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_NAME_AND_TYPE] = {4, CLASS_FILE_OLDEST_VERSION},
    [CONSTANT_METHOD_HANDLE] = {3, FIRST_VERSION_WITH_METHOD_HANDLES},
    [CONSTANT_METHOD_TYPE] = {2, FIRST_VERSION_WITH_METHOD_HANDLES},
    [CONSTANT_DYNAMIC] = {4, FIRST_VERSION_WITH_DYNAMIC_CONSTANTS},
    [CONSTANT_INVOKE_DYNAMIC] = {4, FIRST_VERSION_WITH_METHOD_HANDLES},
    [CONSTANT_MODULE] = {2, FIRST_VERSION_WITH_MODULES},
    [CONSTANT_PACKAGE] = {2, FIRST_VERSION_WITH_MODULES},
};

static bool reject_tag(struct parser *parser, uint8_t tag) {
    if (tag_table[tag].size == 0 || tag >= CONSTANT_MODULE)
        return format_reject(parser, "Unknown constant tag %u", tag);
    return format_reject(parser, "Class file version does not support constant tag %u", tag);
}

static bool check_encoding(struct parser *parser, const char *bytes, size_t length) {
    bool is_valid = parser->version >= FIRST_VERSION_WITH_SHORTEST_UTF8
                        ? utf8_is_valid(bytes, length)
                        : utf8_is_valid_allowing_overlong(bytes, length);
    return is_valid || format_reject(parser, "Illegal UTF8 string in constant pool");
}

static bool find_entries(struct parser *parser, uint32_t *offsets, uint32_t count) {
    for (uint32_t index = 1; index < count; index++) {
        const uint8_t *entry = parser->next;
        offsets[index] = (uint32_t)(entry - parser->file);
        uint8_t tag = format_u1(parser);
        if (tag == CONSTANT_UTF8) {
            uint16_t length = format_u2(parser);
            if (!format_skip(parser, length) ||
                (parser->is_checking && !check_encoding(parser, (const char *)parser->next - length, length)))
                return false;
            continue;
        }
        if (UNLIKELY(tag_table[tag].size == 0 || parser->version < tag_table[tag].first_version))
            return reject_tag(parser, tag);
        if (!format_skip(parser, tag_table[tag].size))
            return false;
        if (UNLIKELY(tag >= CONSTANT_MODULE))
            parser->module_tag = tag;
        if ((tag == CONSTANT_LONG || tag == CONSTANT_DOUBLE) && ++index == count)
            return format_reject(parser, "Invalid constant pool entry %u", index - 1);
    }
    return !parser->has_failed;
}

static bool check_link(struct parser *parser, uint16_t index, enum constant_tag tag) {
    return format_has(parser, index, tag) || format_reject(parser, "Invalid constant pool index %u", index);
}

static uint16_t handle_member_index(const struct parser *parser, uint32_t index) {
    return read_u2(pool_entry(parser->pool, index) + 1);
}

static bool check_handle_link(struct parser *parser, uint32_t index) {
    uint8_t kind = *pool_entry(parser->pool, index);
    uint16_t member = handle_member_index(parser, index);
    if (member == 0 || member >= parser->pool->count)
        return format_reject(parser, "Invalid constant pool index %u", member);
    if (kind < REFERENCE_GET_FIELD || kind > REFERENCE_INVOKE_INTERFACE)
        return format_reject(parser, "Bad method handle kind at constant pool index %u", index);
    enum constant_tag tag = pool_tag(parser->pool, member);
    bool may_be_in_interface = (kind == REFERENCE_INVOKE_STATIC || kind == REFERENCE_INVOKE_SPECIAL) &&
                               parser->version >= FIRST_VERSION_WITH_DEFAULT_METHODS;
    const char *missing = NULL;
    if (kind <= REFERENCE_PUT_STATIC)
        missing = tag == CONSTANT_FIELD ? NULL : "a field";
    else if (kind == REFERENCE_INVOKE_INTERFACE)
        missing = tag == CONSTANT_INTERFACE_METHOD ? NULL : "an interface method";
    else if (tag != CONSTANT_METHOD && !(may_be_in_interface && tag == CONSTANT_INTERFACE_METHOD))
        missing = "a method";
    return !missing || format_fail(parser, "Invalid constant pool index %u in class file %s (not %s)", member,
                                   parser->class_name, missing);
}

static bool check_links(struct parser *parser, uint32_t index) {
    const struct constant_pool *pool = parser->pool;
    switch (pool_tag(pool, index)) {
    case CONSTANT_CLASS:
    case CONSTANT_STRING:
    case CONSTANT_METHOD_TYPE:
        return check_link(parser, pool_first_index(pool, index), CONSTANT_UTF8);
    case CONSTANT_FIELD:
    case CONSTANT_METHOD:
    case CONSTANT_INTERFACE_METHOD:
        return check_link(parser, pool_first_index(pool, index), CONSTANT_CLASS) &&
               check_link(parser, pool_second_index(pool, index), CONSTANT_NAME_AND_TYPE);
    case CONSTANT_NAME_AND_TYPE:
        return check_link(parser, pool_first_index(pool, index), CONSTANT_UTF8) &&
               check_link(parser, pool_second_index(pool, index), CONSTANT_UTF8);
    case CONSTANT_METHOD_HANDLE:
        return check_handle_link(parser, index);
    case CONSTANT_DYNAMIC:
    case CONSTANT_INVOKE_DYNAMIC:
        parser->bootstraps_needed = MAX(parser->bootstraps_needed, pool_first_index(pool, index) + 1U);
        return check_link(parser, pool_second_index(pool, index), CONSTANT_NAME_AND_TYPE);
    default:
        return true;
    }
}

static bool check_name_and_type(struct parser *parser, uint16_t name, uint16_t descriptor) {
    struct pool_text text = pool_text(parser->pool, descriptor);
    if (text.length == 0 || pool_text(parser->pool, name).length == 0)
        return format_fail(parser, "Illegal zero length constant pool entry at %d in class %s",
                           text.length == 0 ? descriptor : name, parser->class_name);
    if (text.bytes[0] == '(')
        return check_method_name(parser, name) && check_method_descriptor(parser, name, descriptor);
    return check_field_name(parser, name) && check_field_descriptor(parser, name, descriptor);
}

static bool check_method_reference(struct parser *parser, uint32_t index) {
    uint16_t name = pool_member_name_index(parser->pool, index);
    uint16_t descriptor = pool_member_descriptor_index(parser->pool, index);
    if (!check_method_descriptor(parser, name, descriptor))
        return false;
    struct pool_text text = pool_text(parser->pool, name);
    if (!format_has(parser, index, CONSTANT_METHOD) || text.length == 0 || text.bytes[0] != '<')
        return true;
    if (!pool_text_is(text, "<init>"))
        return format_reject(parser, "Bad method name at constant pool index %u", name);
    return check_initializer_descriptor(parser, name, descriptor);
}

static bool check_handle_name(struct parser *parser, uint32_t index) {
    uint8_t kind = *pool_entry(parser->pool, index);
    if (kind <= REFERENCE_PUT_STATIC || kind == REFERENCE_INVOKE_INTERFACE)
        return true;
    uint16_t name = pool_member_name_index(parser->pool, handle_member_index(parser, index));
    bool constructs = kind == REFERENCE_NEW_INVOKE_SPECIAL;
    return pool_text_is(pool_text(parser->pool, name), "<init>") == constructs ||
           format_reject(parser, "Bad %s name at constant pool index %u", constructs ? "constructor" : "method", name);
}

static bool check_texts(struct parser *parser, uint32_t index) {
    const struct constant_pool *pool = parser->pool;
    switch (pool_tag(pool, index)) {
    case CONSTANT_CLASS:
        return check_class_name(parser, pool_first_index(pool, index));
    case CONSTANT_NAME_AND_TYPE:
        return check_name_and_type(parser, pool_first_index(pool, index), pool_second_index(pool, index));
    case CONSTANT_FIELD:
    case CONSTANT_DYNAMIC:
        return check_field_descriptor(parser, pool_member_name_index(pool, index),
                                      pool_member_descriptor_index(pool, index));
    case CONSTANT_METHOD:
    case CONSTANT_INTERFACE_METHOD:
    case CONSTANT_INVOKE_DYNAMIC:
        return check_method_reference(parser, index);
    case CONSTANT_METHOD_HANDLE:
        return check_handle_name(parser, index);
    case CONSTANT_METHOD_TYPE:
        return check_method_descriptor(parser, 0, pool_first_index(pool, index));
    default:
        return true;
    }
}

static bool check_entries(struct parser *parser) {
    for (uint32_t index = 1; index < parser->pool->count; index++) {
        if (!check_links(parser, index))
            return false;
    }
    for (uint32_t index = 1; index < parser->pool->count; index++) {
        if (!check_texts(parser, index))
            return false;
    }
    return true;
}

bool parse_constant_pool(struct parser *parser) {
    uint16_t count = format_u2(parser);
    if (count == 0)
        return format_reject(parser, "Illegal constant pool size %u", count);
    /* No entry takes less than a byte, so a short file cannot claim more memory by promising more entries. */
    size_t capacity = MIN(count, (size_t)(parser->end - parser->next) + 2);
    uint32_t *offsets = arena_allocate(parser->arena, capacity * sizeof(*offsets));
    if (!find_entries(parser, offsets, count))
        return false;
    parser->pool = parser->parsed->pool = arena_allocate(parser->arena, sizeof(struct constant_pool));
    *parser->pool = (struct constant_pool){
        .symbols = parser->options->symbols,
        .file = parser->file,
        .offsets = offsets,
        .resolved = arena_allocate(parser->arena, count * sizeof(uint32_t)),
        .count = count,
    };
    parser->notes = memory_allocate_zeroed(count * sizeof(struct text_note));
    return !parser->is_checking || parser->module_tag || check_entries(parser);
}
