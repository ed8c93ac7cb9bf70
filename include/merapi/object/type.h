/* Java's value types, and the descriptors that name them. */
#pragma once
#include "merapi/base/support.h"

struct object;

/* The numbers of the primitives are those of the newarray instruction. */
#define FOR_EACH_TYPE(X) /* name, number, descriptor letter, source name, log2 of its size in the heap, slots */ \
    X(BOOLEAN, 4, 'Z', "boolean", 0, 1)                                                                          \
    X(CHAR, 5, 'C', "char", 1, 1)                                                                                \
    X(FLOAT, 6, 'F', "float", 2, 1)                                                                              \
    X(DOUBLE, 7, 'D', "double", 3, 2)                                                                            \
    X(BYTE, 8, 'B', "byte", 0, 1)                                                                                \
    X(SHORT, 9, 'S', "short", 1, 1)                                                                              \
    X(INT, 10, 'I', "int", 2, 1)                                                                                 \
    X(LONG, 11, 'J', "long", 3, 2)                                                                               \
    X(REFERENCE, 12, 'L', "object", 2, 1)                                                                        \
    X(VOID, 13, 'V', "void", 0, 0)

#define AS_TYPE(name, number, letter, source_name, shift, slots) TYPE_##name = (number),
enum __attribute__((packed)) type { TYPE_NONE, FOR_EACH_TYPE(AS_TYPE) TYPE_LIMIT };

struct type_info {
    const char *name;
    char letter;
    uint8_t size_shift;
    uint8_t slots;
};
extern const struct type_info type_table[TYPE_LIMIT];

/* '[' gives TYPE_REFERENCE, and a letter that names no type gives TYPE_NONE. */
enum type type_from_letter(char letter);

/* Steps over one well-formed field descriptor. */
const char *descriptor_skip(const char *descriptor);
/* For a well-formed method descriptor. The slots leave out the receiver. */
uint32_t descriptor_parameter_slots(const char *descriptor);
const char *descriptor_result(const char *descriptor);

/* Laid out as JNI's jvalue, but with a raw pointer, which dies at the next safepoint. */
union value {
    uint8_t z;
    int8_t b;
    uint16_t c;
    int16_t s;
    int32_t i;
    int64_t j;
    float f;
    double d;
    struct object *object;
    uint64_t bits;
};
