/* Attribute tables (JVMS 4.7), and the attributes of classes, fields, methods and record components. A trusted file's
 * attributes are only stepped over, but for the few that the VM needs at once. */
#include "merapi/base/arena.h"
#include "merapi/base/key_map.h"
#include "vm/classfile/format.h"

enum { INNER_CLASS_ROW_SIZE = 8, PARAMETER_ROW_SIZE = 4 };

/* How messages name each place. */
struct place_words {
    const char *name;
    const char *bad_name_index;
    const char *after_multiple;
};

static struct place_words place_words(enum attribute_trait place) {
    switch (place) {
    case IN_FIELD:
        return (struct place_words){"field", "Invalid field attribute index", " for field"};
    case IN_METHOD:
        return (struct place_words){"method", "Invalid method attribute name index", " for method"};
    case IN_CODE:
        return (struct place_words){"code", "Invalid code attribute name index", ""};
    case IN_COMPONENT:
        return (struct place_words){"component", "Invalid Record attribute name index", " for Record component"};
    default:
        return (struct place_words){"classfile", "Attribute name has bad constant pool index", ""};
    }
}

static bool has_seen(const struct attribute_owner *owner, enum attribute_kind kind) {
    return owner->seen >> kind & 1;
}

static bool is_optional(const struct parser *parser, uint16_t index, enum constant_tag tag) {
    return index == 0 || format_has(parser, index, tag);
}

static enum constant_tag constant_tag_for(enum type type) {
    switch (type) {
    case TYPE_LONG:
        return CONSTANT_LONG;
    case TYPE_FLOAT:
        return CONSTANT_FLOAT;
    case TYPE_DOUBLE:
        return CONSTANT_DOUBLE;
    case TYPE_REFERENCE:
        return CONSTANT_STRING;
    default:
        return CONSTANT_INTEGER;
    }
}

static bool check_constant_value(struct parser *parser, const struct field *field, uint32_t length) {
    if (length != 2)
        return format_reject(parser, "Invalid ConstantValue field attribute length %u", length);
    uint16_t index = format_u2(parser);
    if (index == 0 || index >= parser->pool->count)
        return format_reject(parser, "Bad initial value index %u in ConstantValue attribute", index);
    bool has_right_tag = format_has(parser, index, constant_tag_for(field->type));
    if (field->type != TYPE_REFERENCE)
        return has_right_tag || format_reject(parser, "Inconsistent constant value type");
    return (has_right_tag && symbol_is(field->descriptor, "Ljava/lang/String;")) ||
           format_reject(parser, "Bad string initial value");
}

static bool reject_signature_length(struct parser *parser, enum attribute_trait place, uint32_t length) {
    if (place == IN_FIELD)
        return format_reject(parser, "Wrong size %u for field's Signature attribute", length);
    return format_reject(parser, "%s Signature attribute length %u%s", place == IN_CLASS ? "Wrong" : "Invalid", length,
                         place == IN_COMPONENT ? " in Record component" : "");
}

static bool check_signature(struct parser *parser, enum attribute_trait place, uint32_t length) {
    if (length != 2)
        return reject_signature_length(parser, place, length);
    uint16_t index = format_u2(parser);
    if (format_has(parser, index, CONSTANT_UTF8))
        return true;
    if (place == IN_CLASS)
        return format_reject(parser, "Invalid constant pool index %u in Signature attribute", index);
    return format_reject(parser, "Invalid Signature attribute at constant pool index %u", index);
}

static bool parse_source_file(struct parser *parser, uint32_t length) {
    if (length != 2)
        return format_reject(parser, "Wrong SourceFile attribute length");
    uint16_t index = format_u2(parser);
    if (!format_has(parser, index, CONSTANT_UTF8))
        return format_reject(parser, "Invalid SourceFile attribute at constant pool index %u", index);
    parser->parsed->source_file = pool_utf8(parser->pool, index);
    return true;
}

static bool check_listed_class(struct parser *parser, enum attribute_kind kind) {
    uint16_t index = format_u2(parser);
    if (format_has(parser, index, CONSTANT_CLASS))
        return true;
    if (kind == ATTRIBUTE_EXCEPTIONS)
        return format_reject(parser, "Exception name has bad type at constant pool %u", index);
    const char *role = kind == ATTRIBUTE_NEST_HOST      ? "Nest-host"
                       : kind == ATTRIBUTE_NEST_MEMBERS ? "Nest member"
                                                        : "Permitted subclass";
    return format_reject(parser, "%s class_info_index %u has bad constant type", role, index);
}

static bool reject_length(struct parser *parser, enum attribute_kind kind) {
    if (kind == ATTRIBUTE_EXCEPTIONS || kind == ATTRIBUTE_RECORD)
        return format_reject(parser, "%s attribute has wrong length", attribute_table[kind].name);
    return format_reject(parser, "Wrong %s attribute length", attribute_table[kind].name);
}

static bool check_class_list(struct parser *parser, enum attribute_kind kind, uint32_t length) {
    uint32_t count = format_u2(parser);
    if (!format_expect(parser, 2 * count))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!check_listed_class(parser, kind))
            return false;
    }
    return length == 2 + 2 * count || reject_length(parser, kind);
}

static bool check_nest(struct parser *parser, const struct attribute_owner *owner, enum attribute_kind kind,
                       uint32_t length) {
    enum attribute_kind other = kind == ATTRIBUTE_NEST_HOST ? ATTRIBUTE_NEST_MEMBERS : ATTRIBUTE_NEST_HOST;
    if (has_seen(owner, other))
        return format_reject(parser, "Conflicting %s and %s attributes", attribute_table[other].name,
                             attribute_table[kind].name);
    if (kind == ATTRIBUTE_NEST_MEMBERS)
        return check_class_list(parser, kind, length);
    return length == 2 ? check_listed_class(parser, kind) : reject_length(parser, kind);
}

static bool check_inner_class(struct parser *parser, struct key_map *rows) {
    uint16_t inner = format_u2(parser);
    uint16_t outer = format_u2(parser);
    uint16_t name = format_u2(parser);
    uint16_t access = format_u2(parser);
    if (!format_has(parser, inner, CONSTANT_CLASS))
        return format_reject(parser, "inner_class_info_index %u has bad constant type", inner);
    if (!is_optional(parser, outer, CONSTANT_CLASS))
        return format_reject(parser, "outer_class_info_index %u has bad constant type", outer);
    if (outer && format_names_array(parser, outer))
        return format_reject(parser, "Outer class is an array class");
    if (!is_optional(parser, name, CONSTANT_UTF8))
        return format_reject(parser, "inner_name_index %u has bad constant type", name);
    if (inner == outer)
        return format_reject(parser, "Class is both outer and inner class");
    if (!check_class_modifiers(parser, &access, true))
        return false;
    uint64_t row = (uint64_t)inner << 48 | (uint64_t)outer << 32 | (uint64_t)name << 16 | access;
    return parser->version < FIRST_VERSION_WITH_GENERICS || key_map_add(rows, row) ||
           format_reject(parser, "Duplicate entry in InnerClasses attribute");
}

/* Old compilers left spare bytes at the end. */
static bool check_inner_classes(struct parser *parser, uint32_t length) {
    uint32_t count = format_u2(parser);
    if (!format_expect(parser, count * INNER_CLASS_ROW_SIZE))
        return false;
    KEY_MAP(rows);
    for (uint32_t i = 0; i < count; i++) {
        if (!check_inner_class(parser, &rows))
            return false;
    }
    uint32_t needed = 2 + count * INNER_CLASS_ROW_SIZE;
    return length == needed || (length > needed && parser->version < FIRST_VERSION_WITH_GENERICS) ||
           reject_length(parser, ATTRIBUTE_INNER_CLASSES);
}

static bool check_enclosing_method(struct parser *parser, uint32_t length) {
    if (length != 4)
        return format_reject(parser, "Wrong EnclosingMethod attribute length %u", length);
    uint16_t class = format_u2(parser);
    if (!format_has(parser, class, CONSTANT_CLASS))
        return format_reject(parser, "Invalid %sclass index in EnclosingMethod attribute",
                             class ? "or out-of-bounds " : "");
    return is_optional(parser, format_u2(parser), CONSTANT_NAME_AND_TYPE) ||
           format_reject(parser, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
}

static bool parse_bootstrap_method(struct parser *parser, const uint8_t *end) {
    uint16_t handle = format_u2(parser);
    uint16_t argument_count = format_u2(parser);
    if (!format_has(parser, handle, CONSTANT_METHOD_HANDLE))
        return format_reject(parser, "bootstrap_method_index %u has bad constant type", handle);
    if (end - parser->next < 2 * argument_count)
        return format_reject(parser, "Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value");
    for (uint32_t i = 0; i < argument_count; i++) {
        uint16_t argument = format_u2(parser);
        if (!constant_tag_is_loadable(pool_tag(parser->pool, argument)))
            return format_reject(parser, "argument_index %u has bad constant type", argument);
    }
    return true;
}

static bool parse_bootstrap_methods(struct parser *parser, uint32_t length) {
    if (length < 2)
        return format_reject(parser, "Invalid BootstrapMethods attribute length %u", length);
    if (!format_expect(parser, length))
        return false;
    const uint8_t *end = parser->next + length;
    uint16_t count = format_u2(parser);
    if (count < parser->bootstraps_needed)
        return format_reject(parser, "Short length on BootstrapMethods");
    uint32_t *offsets = arena_allocate(parser->arena, MIN(count, length) * sizeof(*offsets));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t offset = (uint32_t)(parser->next - parser->file);
        if (!parse_bootstrap_method(parser, end))
            return false;
        offsets[i] = offset;
    }
    parser->pool->bootstrap_offsets = offsets;
    parser->pool->bootstrap_count = count;
    return parser->next == end || format_reject(parser, "Bad length on BootstrapMethods");
}

static bool check_record_component(struct parser *parser) {
    uint16_t name = format_u2(parser);
    uint16_t descriptor = format_u2(parser);
    if (!format_has(parser, name, CONSTANT_UTF8))
        return format_reject(parser, "Invalid constant pool index %u for name in Record attribute", name);
    if (!check_field_name(parser, name))
        return false;
    if (!format_has(parser, descriptor, CONSTANT_UTF8))
        return format_reject(parser, "Invalid constant pool index %u for descriptor in Record attribute", descriptor);
    return check_field_descriptor(parser, name, descriptor) &&
           parse_attributes(parser, &(struct attribute_owner){.place = IN_COMPONENT});
}

static bool check_record(struct parser *parser, uint32_t length) {
    const uint8_t *start = parser->next;
    for (uint32_t count = format_u2(parser); count > 0; count--) {
        if (!check_record_component(parser))
            return false;
    }
    return parser->next - start == length || reject_length(parser, ATTRIBUTE_RECORD);
}

static bool check_content(struct parser *parser, struct attribute_owner *owner, enum attribute_kind kind,
                          uint32_t length) {
    switch (kind) {
    case ATTRIBUTE_LINE_NUMBERS:
        return check_line_numbers(parser, owner->code, length);
    case ATTRIBUTE_VARIABLES:
    case ATTRIBUTE_VARIABLE_TYPES:
        return check_variables(parser, owner->code, kind, length);
    case ATTRIBUTE_CONSTANT_VALUE:
        return check_constant_value(parser, owner->field, length);
    case ATTRIBUTE_SIGNATURE:
        return check_signature(parser, owner->place, length);
    case ATTRIBUTE_INNER_CLASSES:
        return check_inner_classes(parser, length);
    case ATTRIBUTE_ENCLOSING_METHOD:
        return check_enclosing_method(parser, length);
    case ATTRIBUTE_NEST_HOST:
    case ATTRIBUTE_NEST_MEMBERS:
        return check_nest(parser, owner, kind, length);
    case ATTRIBUTE_RECORD:
        return check_record(parser, length);
    case ATTRIBUTE_EXCEPTIONS:
        return check_class_list(parser, kind, length);
    case ATTRIBUTE_PERMITTED_SUBCLASSES:
        if (parser->parsed->access & ACC_FINAL)
            return format_fail(parser, "PermittedSubclasses attribute in final class file %s", parser->class_name);
        return check_class_list(parser, kind, length);
    case ATTRIBUTE_PARAMETERS:
        return length == 1U + PARAMETER_ROW_SIZE * format_u1(parser) ||
               format_fail(parser, "Invalid MethodParameters method attribute length %u in class file", length);
    case ATTRIBUTE_SYNTHETIC:
    case ATTRIBUTE_DEPRECATED:
        return length == 0 || format_reject(parser, "Invalid %s %s attribute length %u", attribute_table[kind].name,
                                            place_words(owner->place).name, length);
    default:
        return true;
    }
}

/* The length has not been compared with the rest of the file yet: one that is wrong for its kind says more. */
static bool parse_content(struct parser *parser, struct attribute_owner *owner, enum attribute_kind kind,
                          uint32_t length) {
    switch (kind) {
    case ATTRIBUTE_CODE:
        return parse_code(parser, owner->method, length);
    case ATTRIBUTE_SOURCE_FILE:
        return parse_source_file(parser, length);
    case ATTRIBUTE_BOOTSTRAP_METHODS:
        return parse_bootstrap_methods(parser, length);
    case ATTRIBUTE_ANNOTATIONS:
        if (parser->options->obeys_vm_annotations && format_expect(parser, length))
            owner->annotations = find_vm_annotations(parser->pool, (struct attribute){parser->next, length});
        return true;
    default:
        return !parser->is_checking || check_content(parser, owner, kind, length);
    }
}

static enum attribute_kind kind_here(struct parser *parser, const struct attribute_owner *owner, uint16_t name) {
    struct text_note *note = &parser->notes[name];
    if (!note->attribute) {
        struct pool_text text = pool_text(parser->pool, name);
        note->attribute = attribute_kind_named(text.bytes, text.length) + 1;
    }
    enum attribute_kind kind = note->attribute - 1;
    if (!(attribute_table[kind].traits & owner->place) || parser->version < attribute_table[kind].first_version)
        return ATTRIBUTE_UNKNOWN;
    return kind == ATTRIBUTE_CONSTANT_VALUE && !(owner->field->access & ACC_STATIC) ? ATTRIBUTE_UNKNOWN : kind;
}

static bool reject_repetition(struct parser *parser, const struct attribute_owner *owner, enum attribute_kind kind) {
    if (kind == ATTRIBUTE_CONSTANT_VALUE)
        return format_reject(parser, "Duplicate ConstantValue attribute");
    bool names_place = kind != ATTRIBUTE_CODE && kind != ATTRIBUTE_EXCEPTIONS && kind != ATTRIBUTE_PARAMETERS;
    return format_reject(parser, "Multiple %s attributes%s", attribute_table[kind].name,
                         names_place ? place_words(owner->place).after_multiple : "");
}

static bool parse_attribute(struct parser *parser, struct attribute_owner *owner) {
    uint16_t name = format_u2(parser);
    uint32_t length = format_u4(parser);
    if (!format_has(parser, name, CONSTANT_UTF8))
        return format_reject(parser, "%s %u", place_words(owner->place).bad_name_index, name);
    if (parser->has_failed)
        return false;
    enum attribute_kind kind = kind_here(parser, owner, name);
    if (kind == ATTRIBUTE_UNKNOWN)
        return format_skip(parser, length);
    if (has_seen(owner, kind) && !(attribute_table[kind].traits & ATTRIBUTE_REPEATS))
        return reject_repetition(parser, owner, kind);
    owner->seen |= 1U << kind;
    const uint8_t *content = parser->next;
    if (!parse_content(parser, owner, kind, length))
        return false;
    parser->next = content;
    return format_skip(parser, length);
}

bool parse_attributes(struct parser *parser, struct attribute_owner *owner) {
    for (uint32_t count = format_u2(parser); count > 0; count--) {
        if (!parse_attribute(parser, owner))
            return false;
    }
    return !parser->has_failed;
}
