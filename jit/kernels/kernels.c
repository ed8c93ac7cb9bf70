#include "jit/kernels/kernels.h"

#include <string.h>

bool kernel_find_field(const struct method *method, const char *name, const char *descriptor,
                       _Atomic uint32_t *offset) {
    const struct symbol *name_symbol = symbol_intern(name, strlen(name));
    const struct symbol *descriptor_symbol = symbol_intern(descriptor, strlen(descriptor));
    const struct field *field = NULL;
    for (const struct class *class = method->holder; class && !field; class = class->super)
        field = class_find_field(class, name_symbol, descriptor_symbol);
    if (field)
        *offset = field->offset;
    return field != NULL;
}
