/* The attributes that the VM knows (JVMS 4.7). Anywhere but in its places, or in a file older than its version, an
 * attribute is an unknown one, and is passed over. */
#pragma once
#include "merapi/base/support.h"

enum attribute_trait {
    IN_CLASS = 1 << 0,
    IN_FIELD = 1 << 1,
    IN_METHOD = 1 << 2,
    IN_CODE = 1 << 3,
    IN_COMPONENT = 1 << 4,
    IN_DECLARATIONS = IN_CLASS | IN_FIELD | IN_METHOD | IN_COMPONENT,
    ATTRIBUTE_REPEATS = 1 << 5, /* A table may have several. */
};

/* clang-format off */
#define FOR_EACH_ATTRIBUTE(X) /* name, text, first major version, traits */ \
    X(CODE, "Code", 45, IN_METHOD) \
    X(LINE_NUMBERS, "LineNumberTable", 45, IN_CODE | ATTRIBUTE_REPEATS) \
    X(VARIABLES, "LocalVariableTable", 45, IN_CODE | ATTRIBUTE_REPEATS) \
    X(VARIABLE_TYPES, "LocalVariableTypeTable", 49, IN_CODE | ATTRIBUTE_REPEATS) \
    X(STACK_MAPS, "StackMapTable", 50, IN_CODE) \
    X(CONSTANT_VALUE, "ConstantValue", 45, IN_FIELD) \
    X(EXCEPTIONS, "Exceptions", 45, IN_METHOD) \
    X(SIGNATURE, "Signature", 49, IN_DECLARATIONS) \
    X(SOURCE_FILE, "SourceFile", 45, IN_CLASS) \
    X(SOURCE_DEBUG_EXTENSION, "SourceDebugExtension", 45, IN_CLASS) \
    X(INNER_CLASSES, "InnerClasses", 45, IN_CLASS) \
    X(ENCLOSING_METHOD, "EnclosingMethod", 49, IN_CLASS) \
    X(BOOTSTRAP_METHODS, "BootstrapMethods", 51, IN_CLASS) \
    X(NEST_HOST, "NestHost", 55, IN_CLASS) \
    X(NEST_MEMBERS, "NestMembers", 55, IN_CLASS) \
    X(RECORD, "Record", 60, IN_CLASS) \
    X(PERMITTED_SUBCLASSES, "PermittedSubclasses", 61, IN_CLASS) \
    X(PARAMETERS, "MethodParameters", 45, IN_METHOD) \
    X(SYNTHETIC, "Synthetic", 45, IN_CLASS | IN_FIELD | IN_METHOD | ATTRIBUTE_REPEATS) \
    X(DEPRECATED, "Deprecated", 45, IN_CLASS | IN_FIELD | IN_METHOD | ATTRIBUTE_REPEATS) \
    X(ANNOTATIONS, "RuntimeVisibleAnnotations", 49, IN_DECLARATIONS) \
    X(INVISIBLE_ANNOTATIONS, "RuntimeInvisibleAnnotations", 49, IN_DECLARATIONS) \
    X(TYPE_ANNOTATIONS, "RuntimeVisibleTypeAnnotations", 49, IN_DECLARATIONS) \
    X(INVISIBLE_TYPE_ANNOTATIONS, "RuntimeInvisibleTypeAnnotations", 49, IN_DECLARATIONS) \
    X(PARAMETER_ANNOTATIONS, "RuntimeVisibleParameterAnnotations", 49, IN_METHOD) \
    X(INVISIBLE_PARAMETER_ANNOTATIONS, "RuntimeInvisibleParameterAnnotations", 49, IN_METHOD) \
    X(ANNOTATION_DEFAULT, "AnnotationDefault", 49, IN_METHOD)
/* clang-format on */

#define AS_ATTRIBUTE(name, text, version, traits) ATTRIBUTE_##name,
enum __attribute__((packed)) attribute_kind { FOR_EACH_ATTRIBUTE(AS_ATTRIBUTE) ATTRIBUTE_UNKNOWN };

struct attribute_info {
    const char *name;
    uint8_t name_length;
    uint8_t first_version;
    uint8_t traits;
};
extern const struct attribute_info attribute_table[ATTRIBUTE_UNKNOWN + 1];

enum attribute_kind attribute_kind_named(const char *name, size_t length);
