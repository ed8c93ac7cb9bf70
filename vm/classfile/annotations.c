/* Finding the annotations that the VM obeys. A malformed annotation is no format error: it ends the search. */
#include "vm/classfile/format.h"

#define VM_ANNOTATION(name) "Ljdk/internal/vm/annotation/" name ";"

static const struct {
    const char *descriptor;
    enum vm_annotation annotation;
} obeyed[] = {
    {VM_ANNOTATION("ForceInline"), ANNOTATION_FORCE_INLINE},
    {VM_ANNOTATION("IntrinsicCandidate"), ANNOTATION_INTRINSIC_CANDIDATE},
    {VM_ANNOTATION("Stable"), ANNOTATION_STABLE},
    {VM_ANNOTATION("Hidden"), ANNOTATION_HIDDEN},
    {VM_ANNOTATION("DontInline"), ANNOTATION_DONT_INLINE},
    {VM_ANNOTATION("ChangesCurrentThread"), ANNOTATION_CHANGES_CURRENT_THREAD},
    {VM_ANNOTATION("ReservedStackAccess"), ANNOTATION_RESERVED_STACK},
    {VM_ANNOTATION("Contended"), ANNOTATION_CONTENDED},
    {"Ljdk/internal/reflect/CallerSensitive;", ANNOTATION_CALLER_SENSITIVE},
    {"Ljava/lang/invoke/LambdaForm$Compiled;", ANNOTATION_LAMBDA_FORM},
    {"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", ANNOTATION_SCOPED},
};

enum { MAX_NESTING = 64 };

struct reader {
    const uint8_t *next;
    const uint8_t *end;
};

/* Gives zeros at the end. */
static uint16_t take_u2(struct reader *reader) {
    if (reader->end - reader->next < 2) {
        reader->next = reader->end;
        return 0;
    }
    reader->next += 2;
    return read_u2(reader->next - 2);
}

static bool skip_values(struct reader *reader, bool are_named, uint32_t nesting);

static bool skip_value(struct reader *reader, uint32_t nesting) {
    if (reader->next == reader->end || nesting > MAX_NESTING)
        return false;
    uint8_t tag = *reader->next++;
    if (tag == '[')
        return skip_values(reader, false, nesting + 1);
    take_u2(reader);
    if (tag == 'e')
        take_u2(reader);
    return tag != '@' || skip_values(reader, true, nesting + 1);
}

static bool skip_values(struct reader *reader, bool are_named, uint32_t nesting) {
    for (uint32_t count = take_u2(reader); count > 0; count--) {
        if (are_named)
            take_u2(reader);
        if (!skip_value(reader, nesting))
            return false;
    }
    return true;
}

static uint16_t annotation_named(struct pool_text descriptor) {
    for (size_t i = 0; i < ARRAY_LENGTH(obeyed); i++) {
        if (pool_text_is(descriptor, obeyed[i].descriptor))
            return obeyed[i].annotation;
    }
    return 0;
}

uint16_t find_vm_annotations(const struct constant_pool *pool, struct attribute attribute) {
    struct reader reader = {attribute.bytes, attribute.bytes + attribute.length};
    uint16_t found = 0;
    for (uint32_t count = take_u2(&reader); count > 0; count--) {
        uint16_t type = take_u2(&reader);
        if (pool_tag(pool, type) != CONSTANT_UTF8 || !skip_values(&reader, true, 0))
            break;
        found |= annotation_named(pool_text(pool, type));
    }
    return found;
}
