/* java.lang.invoke.MemberName: the class library's reference to a member. A resolved one names a method through
 * its ResolvedMethodName, which generated code follows too, and a field through a word that the VM adds. */
#pragma once
#include "merapi/threads/thread.h"

/* The parts of MemberName.flags above the modifiers, under the names that MethodHandleNatives.Constants has. */
#define FOR_EACH_MEMBER_FLAG(X)     \
    X(IS_METHOD, 0x00010000)        \
    X(IS_CONSTRUCTOR, 0x00020000)   \
    X(IS_FIELD, 0x00040000)         \
    X(CALLER_SENSITIVE, 0x00100000) \
    X(TRUSTED_FINAL, 0x00200000)    \
    X(HIDDEN_MEMBER, 0x00400000)    \
    X(REFERENCE_KIND_SHIFT, 24)     \
    X(REFERENCE_KIND_MASK, 15)

#define AS_MEMBER_FLAG(name, value) MEMBER_##name = (value),
enum { FOR_EACH_MEMBER_FLAG(AS_MEMBER_FLAG) };

/* JVMS 5.4.3.5. */
enum reference_kind {
    REFERENCE_GET_FIELD = 1,
    REFERENCE_GET_STATIC,
    REFERENCE_PUT_FIELD,
    REFERENCE_PUT_STATIC,
    REFERENCE_INVOKE_VIRTUAL,
    REFERENCE_INVOKE_STATIC,
    REFERENCE_INVOKE_SPECIAL,
    REFERENCE_NEW_INVOKE_SPECIAL,
    REFERENCE_INVOKE_INTERFACE,
};

/* Resolves the member that `clazz`, `name`, `type` and the reference kind describe. A NULL accessor skips the access
 * checks. A speculative miss may return false with nothing pending. */
MAY_THROW bool member_name_resolve(struct thread *self, struct handle member, struct class *accessor,
                                   bool is_speculative);
/* From a Method, Constructor or Field. A signature-polymorphic method leaves the member empty. */
MAY_THROW bool member_name_initialize(struct thread *self, struct handle member, struct handle reflected);
/* Fills in whichever of `clazz`, `name` and `type` a resolved member lacks. */
MAY_THROW bool member_name_expand(struct thread *self, struct handle member);

enum reference_kind member_name_kind(const struct object *member);
struct method *member_name_method(const struct object *member); /* NULL unless it is a resolved method. */
struct field *member_name_field(const struct object *member);   /* NULL unless it is a resolved field. */

MAY_THROW struct object *resolved_method_name_new(struct thread *self, struct method *method);
int32_t method_member_flags(const struct method *method); /* Without a reference kind. */

/* The method that stands for invokeBasic or linkTo* with this descriptor; NULL if `declared` is none of those. */
struct method *linker_method(struct method *declared, const struct symbol *descriptor);
