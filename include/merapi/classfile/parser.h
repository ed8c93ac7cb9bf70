/* The class file parser, with the format checks of JVMS chapter 4. It needs no thread and loads no class.
 *   [parser.views]    The result points into the file's bytes, which must live as long as the arena does.
 *   [parser.checked]  In a file that parsed, every index and length that the VM follows is in range and of the right
 *                     kind. The exceptions are what the class library reads for itself (annotations, and the names in
 *                     MethodParameters) and what the verifier checks (instructions and stack maps). */
#pragma once
#include "merapi/base/text.h"
#include "merapi/classes/known.h"
#include "merapi/object/constant_pool.h"

enum { CLASS_FILE_OLDEST_VERSION = 45, CLASS_FILE_NEWEST_VERSION = 69, CLASS_FILE_PREVIEW_MINOR = 65535 };

struct parse_options {
    const struct symbol *name;    /* What the caller expects, or NULL. Another name is an error, unless it is hidden. */
    struct symbol_owner *symbols; /* For the pool. */
    uint16_t spare_fields;        /* Zeroed entries to leave after the file's own fields. */
    bool is_trusted;              /* The JDK's own image: the file is taken to be well-formed. */
    bool obeys_vm_annotations;
    bool is_hidden;
    bool allows_preview;
};

/* The caller sets the holder of the pool and of each member, each field's offset, and each method's entry. */
struct parsed_class {
    struct constant_pool *pool;
    struct field *fields;
    struct method *methods; /* Their table_index is METHOD_NO_INDEX. */
    const struct symbol *name;
    const struct symbol *super_name; /* NULL only for java/lang/Object. */
    const uint8_t *interfaces;       /* In the file; see parsed_interface_index. */
    const uint8_t *attributes;
    const struct symbol *source_file; /* May be NULL. */
    uint16_t this_index;              /* In the pool. */
    uint16_t super_index;
    uint16_t interface_count;
    uint16_t field_count; /* Without the spare ones. */
    uint16_t method_count;
    uint16_t access;
    uint16_t annotations; /* Of the class itself: enum vm_annotation. */
    uint16_t major_version;
    uint16_t minor_version;
};

struct parse_error {
    enum known_class class; /* ClassFormatError, UnsupportedClassVersionError or NoClassDefFoundError. */
    struct text message;    /* For the caller to free. */
};

/* Fills in `parsed`, or else returns false and fills in `error`. Either way it may have allocated from the arena. */
bool class_file_parse(const uint8_t *bytes, size_t length, struct arena *arena, const struct parse_options *options,
                      struct parsed_class *parsed, struct parse_error *error);

static inline uint16_t parsed_interface_index(const struct parsed_class *parsed, uint32_t position) {
    return read_u2(parsed->interfaces + (size_t)2 * position);
}

static inline const struct symbol *parsed_interface_name(const struct parsed_class *parsed, uint32_t position) {
    return pool_class_name(parsed->pool, parsed_interface_index(parsed, position));
}
