/* The access flags that classes, fields and methods may combine (JVMS 4.1, 4.5 and 4.6). Old compilers broke some of
 * the rules, so those bind only from the version that first enforced them. */
#include "vm/classfile/format.h"

enum {
    VISIBILITY = ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED,
    CLASS_FLAGS =
        ACC_PUBLIC | ACC_FINAL | ACC_SUPER | ACC_INTERFACE | ACC_ABSTRACT | ACC_SYNTHETIC | ACC_ANNOTATION | ACC_ENUM,
    INNER_CLASS_FLAGS = CLASS_FLAGS | VISIBILITY | ACC_STATIC,
    FIELD_FLAGS = VISIBILITY | ACC_STATIC | ACC_FINAL | ACC_VOLATILE | ACC_TRANSIENT | ACC_SYNTHETIC | ACC_ENUM,
    METHOD_FLAGS = VISIBILITY | ACC_STATIC | ACC_FINAL | ACC_SYNCHRONIZED | ACC_BRIDGE | ACC_VARARGS | ACC_NATIVE |
                   ACC_ABSTRACT | ACC_STRICT | ACC_SYNTHETIC,
};

static bool has_all(uint16_t access, uint16_t wanted) {
    return (access & wanted) == wanted;
}

static bool has_several(uint16_t access, uint16_t group) {
    return __builtin_popcount(access & group) > 1;
}

static uint16_t since(const struct parser *parser, uint16_t version, uint16_t access) {
    return parser->version >= version ? access : 0;
}

static uint16_t strict_flag(const struct parser *parser) {
    return parser->version < FIRST_VERSION_ALWAYS_STRICT ? ACC_STRICT : 0;
}

static bool is_legal_class(const struct parser *parser, uint16_t access) {
    if (has_all(access, ACC_ABSTRACT | ACC_FINAL))
        return false;
    if (access & ACC_INTERFACE)
        return access & ACC_ABSTRACT && !(access & since(parser, FIRST_VERSION_WITH_GENERICS, ACC_SUPER | ACC_ENUM));
    return !(access & since(parser, FIRST_VERSION_WITH_GENERICS, ACC_ANNOTATION));
}

bool check_class_modifiers(struct parser *parser, uint16_t *access, bool is_inner) {
    if (*access & since(parser, FIRST_VERSION_WITH_MODULES, ACC_MODULE))
        return format_fail_with(parser, KNOWN_NO_CLASS_DEF_FOUND_ERROR,
                                "%s is not a class because access_flag ACC_MODULE is set", parser->class_name);
    *access &= is_inner ? INNER_CLASS_FLAGS : CLASS_FLAGS;
    if (*access & ACC_INTERFACE && parser->version < FIRST_VERSION_WITH_STACK_MAPS)
        *access |= ACC_ABSTRACT;
    return is_legal_class(parser, *access) ||
           format_fail(parser, "Illegal class modifiers in class %s: 0x%X", parser->class_name, *access);
}

static bool is_legal_field(const struct parser *parser, uint16_t access) {
    if (has_several(access, VISIBILITY) || has_all(access, ACC_FINAL | ACC_VOLATILE))
        return false;
    if (!(parser->parsed->access & ACC_INTERFACE))
        return true;
    return has_all(access, ACC_PUBLIC | ACC_STATIC | ACC_FINAL) &&
           !(access & (ACC_TRANSIENT | since(parser, FIRST_VERSION_WITH_GENERICS, ACC_ENUM)));
}

bool check_field_modifiers(struct parser *parser, uint16_t *access) {
    *access &= FIELD_FLAGS;
    return !parser->is_checking || is_legal_field(parser, *access) ||
           format_fail(parser, "Illegal field modifiers in class %s: 0x%X", parser->class_name, *access);
}

static bool is_legal_interface_method(const struct parser *parser, uint16_t access) {
    uint16_t forbidden = ACC_FINAL | ACC_NATIVE;
    if (parser->version < FIRST_VERSION_WITH_DEFAULT_METHODS) {
        forbidden |= ACC_STATIC | since(parser, FIRST_VERSION_WITH_GENERICS,
                                        ACC_PRIVATE | ACC_PROTECTED | ACC_SYNCHRONIZED | ACC_STRICT);
        return has_all(access, ACC_PUBLIC | ACC_ABSTRACT) && !(access & forbidden);
    }
    forbidden |= ACC_PROTECTED | ACC_SYNCHRONIZED;
    if (access & ACC_ABSTRACT)
        forbidden |= ACC_PRIVATE | ACC_STATIC | strict_flag(parser);
    return access & VISIBILITY && !has_several(access, VISIBILITY) && !(access & forbidden);
}

static bool is_legal_method(const struct parser *parser, uint16_t access, const struct symbol *name) {
    if (parser->parsed->access & ACC_INTERFACE)
        return is_legal_interface_method(parser, access);
    uint16_t forbidden = 0;
    if (name == SYMBOL(INIT))
        forbidden = ACC_STATIC | ACC_FINAL | ACC_SYNCHRONIZED | ACC_NATIVE | ACC_ABSTRACT |
                    since(parser, FIRST_VERSION_WITH_GENERICS, ACC_BRIDGE);
    else if (access & ACC_ABSTRACT)
        forbidden = ACC_PRIVATE | ACC_STATIC | ACC_FINAL | ACC_NATIVE |
                    since(parser, FIRST_VERSION_WITH_GENERICS, ACC_SYNCHRONIZED | strict_flag(parser));
    return !has_several(access, VISIBILITY) && !(access & forbidden);
}

/* A class initialiser's other flags are ignored. */
static bool check_class_initializer(struct parser *parser, uint16_t *access) {
    if (parser->version < FIRST_VERSION_WITH_METHOD_HANDLES)
        *access = ACC_STATIC;
    *access &= ACC_STATIC | strict_flag(parser);
    return *access & ACC_STATIC || format_reject(parser, "Method <clinit> is not static");
}

bool check_method_modifiers(struct parser *parser, uint16_t *access, const struct symbol *name) {
    if (name == SYMBOL(CLINIT))
        return check_class_initializer(parser, access);
    uint16_t in_file = *access;
    *access &= METHOD_FLAGS;
    if (!parser->is_checking)
        return true;
    if (!is_legal_method(parser, *access, name))
        return format_fail(parser, "Method %s in class %s has illegal modifiers: 0x%X", name->text, parser->class_name,
                           in_file);
    return name != SYMBOL(INIT) || !(parser->parsed->access & ACC_INTERFACE) ||
           format_fail(parser, "Interface cannot have a method named <init>, class file %s", parser->class_name);
}
