/* The outline of a class file (JVMS 4.1, 4.5 and 4.6): its version, its names and its members. */
#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/flags.h"
#include "merapi/base/key_map.h"
#include "merapi/base/memory.h"
#include "vm/classfile/format.h"

#define MAGIC 0xcafebabe
#define OBJECT_NAME "java/lang/Object"

enum { SMALLEST_MEMBER_SIZE = 8, MAX_ARGUMENT_SLOTS = 255 };

static bool record_error(struct parser *parser, enum known_class class, const char *format, va_list arguments) {
    if (parser->has_failed)
        return false;
    parser->has_failed = true;
    *parser->error = (struct parse_error){.class = class};
    text_vprintf(&parser->error->message, format, arguments);
    return true;
}

bool format_fail_with(struct parser *parser, enum known_class class, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_error(parser, class, format, arguments);
    va_end(arguments);
    return false;
}

bool format_fail(struct parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_error(parser, KNOWN_CLASS_FORMAT_ERROR, format, arguments);
    va_end(arguments);
    return false;
}

bool format_reject(struct parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (record_error(parser, KNOWN_CLASS_FORMAT_ERROR, format, arguments))
        text_printf(&parser->error->message, " in class file %s", parser->class_name);
    va_end(arguments);
    return false;
}

static bool check_version(struct parser *parser, unsigned major, unsigned minor) {
    const enum known_class error = KNOWN_UNSUPPORTED_CLASS_VERSION_ERROR;
    const char *name = parser->class_name;
    if (major < CLASS_FILE_OLDEST_VERSION)
        return format_fail_with(parser, error,
                                "%s (class file version %u.%u) was compiled with an invalid major version", name, major,
                                minor);
    if (major > CLASS_FILE_NEWEST_VERSION)
        return format_fail_with(
            parser, error,
            "%s has been compiled by a more recent version of the Java Runtime (class file version "
            "%u.%u), this version of the Java Runtime only recognizes class file versions up to %u.0",
            name, major, minor, CLASS_FILE_NEWEST_VERSION);
    if (major < FIRST_VERSION_WITH_PREVIEWS || minor == 0)
        return true;
    if (minor != CLASS_FILE_PREVIEW_MINOR)
        return format_fail_with(parser, error,
                                "%s (class file version %u.%u) was compiled with an invalid non-zero minor version",
                                name, major, minor);
    if (major != CLASS_FILE_NEWEST_VERSION)
        return format_fail_with(
            parser, error,
            "%s (class file version %u.%u) was compiled with preview features that are unsupported. This "
            "version of the Java Runtime only recognizes preview features for class file version %u.%u",
            name, major, minor, CLASS_FILE_NEWEST_VERSION, CLASS_FILE_PREVIEW_MINOR);
    return parser->options->allows_preview ||
           format_fail_with(parser, error,
                            "Preview features are not enabled for %s (class file version %u.%u). Try running with "
                            "'--enable-preview'",
                            name, major, minor);
}

static bool parse_header(struct parser *parser) {
    uint32_t magic = format_u4(parser);
    parser->parsed->minor_version = format_u2(parser);
    parser->parsed->major_version = parser->version = format_u2(parser);
    if (magic != MAGIC)
        return format_reject(parser, "Incompatible magic value %u", magic);
    return !parser->has_failed && check_version(parser, parser->version, parser->parsed->minor_version);
}

static bool parse_this_class(struct parser *parser) {
    struct parsed_class *parsed = parser->parsed;
    parsed->access = format_u2(parser);
    parsed->this_index = parser->pool->this_index = format_u2(parser);
    parsed->super_index = format_u2(parser);
    if (parser->has_failed || !check_class_modifiers(parser, &parsed->access, false))
        return false;
    if (parser->module_tag)
        return format_reject(parser, "Unknown constant tag %u", parser->module_tag);
    if (!format_has(parser, parsed->this_index, CONSTANT_CLASS))
        return format_reject(parser, "Invalid this class index %u in constant pool", parsed->this_index);
    if (format_names_array(parser, parsed->this_index))
        return format_reject(parser, "Bad class name");
    parsed->name = pool_class_name(parser->pool, parsed->this_index);
    const struct symbol *expected = parser->options->name;
    if (expected && expected != parsed->name && !parser->options->is_hidden)
        return format_fail_with(parser, KNOWN_NO_CLASS_DEF_FOUND_ERROR, "%s (wrong name: %s)", expected->text,
                                parsed->name->text);
    parser->class_name = parsed->name->text;
    return true;
}

static bool parse_super_class(struct parser *parser) {
    struct parsed_class *parsed = parser->parsed;
    if (parsed->super_index == 0 && symbol_is(parsed->name, OBJECT_NAME))
        return true;
    if (!format_has(parser, parsed->super_index, CONSTANT_CLASS))
        return format_reject(parser, "Invalid superclass index %u", parsed->super_index);
    if (format_names_array(parser, parsed->super_index))
        return format_reject(parser, "Bad superclass name");
    parsed->super_name = pool_class_name(parser->pool, parsed->super_index);
    return true;
}

static bool parse_interfaces(struct parser *parser) {
    struct parsed_class *parsed = parser->parsed;
    parsed->interface_count = format_u2(parser);
    parsed->interfaces = parser->next;
    if (!format_skip(parser, (size_t)2 * parsed->interface_count))
        return false;
    KEY_MAP(names);
    for (uint32_t i = 0; parser->is_checking && i < parsed->interface_count; i++) {
        uint16_t index = parsed_interface_index(parsed, i);
        if (!format_has(parser, index, CONSTANT_CLASS))
            return format_reject(parser, "Interface name has bad constant pool index %u", index);
        if (format_names_array(parser, index))
            return format_reject(parser, "Bad interface name");
        const struct symbol *name = pool_class_name(parser->pool, index);
        if (!key_map_add(&names, (uintptr_t)name))
            return format_reject(parser, "Duplicate interface name \"%s\"", name->text);
    }
    return !parser->has_failed;
}

/* Reads the count of a table of members, which cannot promise more than the file has room for. */
static uint16_t parse_member_count(struct parser *parser) {
    uint16_t count = format_u2(parser);
    return format_expect(parser, (size_t)count * SMALLEST_MEMBER_SIZE) ? count : 0;
}

static bool check_unique(struct parser *parser, struct key_map *members, const char *kind, const struct symbol *name,
                         const struct symbol *descriptor) {
    return !parser->is_checking || key_map_add(members, (uintptr_t)name << 32 | (uintptr_t)descriptor) ||
           format_reject(parser, "Duplicate %s name \"%s\" with signature \"%s\"", kind, name->text, descriptor->text);
}

static bool parse_field(struct parser *parser, struct field *field) {
    field->access = format_u2(parser);
    uint16_t name = format_u2(parser);
    uint16_t descriptor = format_u2(parser);
    if (parser->has_failed || !check_field_modifiers(parser, &field->access))
        return false;
    if (!format_has(parser, name, CONSTANT_UTF8))
        return format_reject(parser, "Invalid constant pool index %u for field name", name);
    if (parser->is_checking && !check_field_name(parser, name))
        return false;
    if (!format_has(parser, descriptor, CONSTANT_UTF8))
        return format_reject(parser, "Invalid constant pool index %u for field signature", descriptor);
    if (parser->is_checking && !check_field_descriptor(parser, name, descriptor))
        return false;
    field->name = pool_utf8(parser->pool, name);
    field->descriptor = pool_utf8(parser->pool, descriptor);
    field->type = type_from_letter(field->descriptor->text[0]);
    field->attributes = parser->next;
    struct attribute_owner owner = {.place = IN_FIELD, .field = field};
    bool is_valid = parse_attributes(parser, &owner);
    field->annotations = owner.annotations;
    return is_valid;
}

static bool parse_fields(struct parser *parser) {
    struct parsed_class *parsed = parser->parsed;
    parsed->field_count = parse_member_count(parser);
    size_t capacity = (size_t)parsed->field_count + parser->options->spare_fields;
    parsed->fields = arena_allocate(parser->arena, capacity * sizeof(struct field));
    KEY_MAP(members);
    for (struct field *field = parsed->fields; field < parsed->fields + parsed->field_count; field++) {
        if (!parse_field(parser, field) || !check_unique(parser, &members, "field", field->name, field->descriptor))
            return false;
    }
    return !parser->has_failed;
}

static bool parse_method_head(struct parser *parser, struct method *method) {
    method->access = format_u2(parser);
    uint16_t name = format_u2(parser);
    uint16_t descriptor = format_u2(parser);
    if (!format_has(parser, name, CONSTANT_UTF8))
        return format_reject(parser, "Illegal constant pool index %u for method name", name);
    if (parser->is_checking && !check_method_name(parser, name))
        return false;
    if (!format_has(parser, descriptor, CONSTANT_UTF8))
        return format_reject(parser, "Illegal constant pool index %u for method signature", descriptor);
    method->name = pool_utf8(parser->pool, name);
    method->descriptor = pool_utf8(parser->pool, descriptor);
    if (!check_method_modifiers(parser, &method->access, method->name))
        return false;
    if (parser->is_checking &&
        !(check_initializer_descriptor(parser, name, descriptor) && check_method_descriptor(parser, name, descriptor)))
        return false;
    const char *text = method->descriptor->text;
    uint32_t slots = parser->is_checking ? parser->notes[descriptor].parameter_slots : descriptor_parameter_slots(text);
    slots += !method_is_static(method);
    if (slots > MAX_ARGUMENT_SLOTS)
        return format_reject(parser, "Too many arguments in method signature");
    method->argument_slots = (uint8_t)slots;
    method->result_type = type_from_letter(*descriptor_result(text));
    return true;
}

static bool parse_method(struct parser *parser, struct method *method) {
    if (!parse_method_head(parser, method))
        return false;
    method->table_index = METHOD_NO_INDEX;
    method->attributes = parser->next;
    struct attribute_owner owner = {.place = IN_METHOD, .method = method};
    if (!parse_attributes(parser, &owner))
        return false;
    method->annotations = owner.annotations | (parser->options->is_hidden ? ANNOTATION_HIDDEN : 0);
    return method->code || method->access & (ACC_NATIVE | ACC_ABSTRACT) ||
           format_reject(parser, "Absent Code attribute in method that is not native or abstract");
}

static bool parse_methods(struct parser *parser) {
    struct parsed_class *parsed = parser->parsed;
    parsed->method_count = parse_member_count(parser);
    parsed->methods = arena_allocate(parser->arena, parsed->method_count * sizeof(struct method));
    KEY_MAP(members);
    for (struct method *method = parsed->methods; method < parsed->methods + parsed->method_count; method++) {
        if (!parse_method(parser, method) ||
            !check_unique(parser, &members, "method", method->name, method->descriptor))
            return false;
    }
    return !parser->has_failed;
}

static bool parse_class_attributes(struct parser *parser) {
    parser->parsed->attributes = parser->next;
    struct attribute_owner owner = {.place = IN_CLASS};
    if (!parse_attributes(parser, &owner))
        return false;
    parser->parsed->annotations = owner.annotations;
    if (parser->bootstraps_needed > 0 && !parser->pool->bootstrap_offsets)
        return format_reject(parser, "Missing BootstrapMethods attribute");
    return parser->next == parser->end ||
           format_fail(parser, "Extra bytes at the end of class file %s", parser->class_name);
}

static bool check_supertypes(struct parser *parser) {
    const struct parsed_class *parsed = parser->parsed;
    if (!parsed->super_name && parsed->interface_count > 0)
        return format_reject(parser, "java.lang.Object cannot implement an interface");
    if (parsed->access & ACC_INTERFACE && !(parsed->super_name && symbol_is(parsed->super_name, OBJECT_NAME)))
        return format_reject(parser, "Interfaces must have java.lang.Object as superclass");
    return true;
}

bool class_file_parse(const uint8_t *bytes, size_t length, struct arena *arena, const struct parse_options *options,
                      struct parsed_class *parsed, struct parse_error *error) {
    *parsed = (struct parsed_class){0};
    struct parser parser = {
        .file = bytes,
        .next = bytes,
        .end = bytes + length,
        .arena = arena,
        .options = options,
        .parsed = parsed,
        .error = error,
        .class_name = options->name ? options->name->text : "<Unknown>",
        .is_checking = !options->is_trusted || flags.bytecode_verification_local,
    };
    bool is_valid = parse_header(&parser) && parse_constant_pool(&parser) && parse_this_class(&parser) &&
                    parse_super_class(&parser) && parse_interfaces(&parser) && parse_fields(&parser) &&
                    parse_methods(&parser) && parse_class_attributes(&parser) && check_supertypes(&parser);
    memory_free(parser.notes);
    return is_valid && !parser.has_failed;
}
