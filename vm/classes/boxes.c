/* The wrappers of primitive values, and the conversions that reflection applies to them. */
#include <string.h>

#include "merapi/classes/objects.h"

static const struct box {
    enum known_class class;
    enum known_field value;
} boxes[] = {
    [TYPE_BOOLEAN] = {KNOWN_BOOLEAN, FIELD_BOOLEAN_VALUE}, [TYPE_CHAR] = {KNOWN_CHARACTER, FIELD_CHARACTER_VALUE},
    [TYPE_FLOAT] = {KNOWN_FLOAT, FIELD_FLOAT_VALUE},       [TYPE_DOUBLE] = {KNOWN_DOUBLE, FIELD_DOUBLE_VALUE},
    [TYPE_BYTE] = {KNOWN_BYTE, FIELD_BYTE_VALUE},          [TYPE_SHORT] = {KNOWN_SHORT, FIELD_SHORT_VALUE},
    [TYPE_INT] = {KNOWN_INTEGER, FIELD_INTEGER_VALUE},     [TYPE_LONG] = {KNOWN_LONG, FIELD_LONG_VALUE},
};

static size_t size_of(enum type type) {
    return (size_t)1 << type_table[type].size_shift;
}

struct object *box_new(struct thread *self, enum type type, union value value) {
    ASSERT(type >= TYPE_BOOLEAN && type <= TYPE_LONG, "only primitives have boxes");
    struct class *class = known_class_initialize(self, boxes[type].class);
    struct object *box = class ? object_new(self, class) : NULL;
    if (box)
        memcpy((char *)box + known_offset(boxes[type].value), &value, size_of(type));
    return box;
}

enum type box_read(const struct object *box, union value *value) {
    if (!box)
        return TYPE_NONE;
    const struct class *class = object_class(box);
    for (int type = TYPE_BOOLEAN; type <= TYPE_LONG; type++) {
        if (class == known_classes[boxes[type].class]) {
            value->bits = 0;
            memcpy(value, (const char *)box + known_offset(boxes[type].value), size_of(type));
            return (enum type)type;
        }
    }
    return TYPE_NONE;
}

/* A type widens to those of a higher rank, except that nothing widens to char. */
static const uint8_t widening_ranks[TYPE_LIMIT] = {
    [TYPE_BYTE] = 1, [TYPE_SHORT] = 2, [TYPE_CHAR] = 2,   [TYPE_INT] = 3,
    [TYPE_LONG] = 4, [TYPE_FLOAT] = 5, [TYPE_DOUBLE] = 6,
};

static int64_t integer_of(union value value, enum type type) {
    switch (type) {
    case TYPE_BYTE:
        return value.b;
    case TYPE_SHORT:
        return value.s;
    case TYPE_CHAR:
        return value.c;
    case TYPE_INT:
        return value.i;
    default:
        return value.j;
    }
}

bool value_widen(union value *value, enum type from, enum type to) {
    if (from == to)
        return from != TYPE_NONE;
    if (!widening_ranks[from] || widening_ranks[from] >= widening_ranks[to] || to == TYPE_CHAR)
        return false;
    if (from == TYPE_FLOAT)
        value->d = (double)value->f;
    else if (to == TYPE_DOUBLE)
        value->d = (double)integer_of(*value, from);
    else if (to == TYPE_FLOAT)
        value->f = (float)integer_of(*value, from);
    else
        value->j = integer_of(*value, from); /* The narrower members are its low bytes. */
    return true;
}
