#include "merapi/object/type.h"

#include <string.h>

#define AS_TYPE_INFO(name, number, letter, source_name, shift, slots) [number] = {source_name, letter, shift, slots},
const struct type_info type_table[TYPE_LIMIT] = {FOR_EACH_TYPE(AS_TYPE_INFO)};

#define AS_LETTER_ROW(name, number, letter, source_name, shift, slots) [letter] = TYPE_##name,
static const enum type types_by_letter[UINT8_MAX + 1] = {['['] = TYPE_REFERENCE, FOR_EACH_TYPE(AS_LETTER_ROW)};

enum type type_from_letter(char letter) {
    return types_by_letter[(uint8_t)letter];
}

const char *descriptor_skip(const char *descriptor) {
    while (*descriptor == '[')
        descriptor++;
    return (*descriptor == 'L' ? (const char *)rawmemchr(descriptor, ';') : descriptor) + 1;
}

uint32_t descriptor_parameter_slots(const char *descriptor) {
    uint32_t slots = 0;
    for (const char *next = descriptor + 1; *next != ')'; next = descriptor_skip(next))
        slots += type_table[type_from_letter(*next)].slots;
    return slots;
}

/* It steps over the parameters, because a class name may hold a parenthesis. */
const char *descriptor_result(const char *descriptor) {
    const char *next = descriptor + 1;
    while (*next != ')')
        next = descriptor_skip(next);
    return next + 1;
}
