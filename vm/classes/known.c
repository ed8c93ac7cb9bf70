#include "vm/classes/known_rows.h"

#include "merapi/classes/loading.h"

struct member_row {
    enum known_class class;
    const char *name;
    const char *descriptor; /* NULL for a field of the library's own, and for a method that its name is enough for. */
};

#define AS_CLASS_NAME(name, text) text,
#define AS_FIELD_ROW(class, name, text) {KNOWN_##class, text, NULL},
#define AS_ADDED_FIELD_ROW(class, name, descriptor) {KNOWN_##class, "<" #name ">", descriptor},
#define AS_METHOD_ROW(class, name, text, descriptor) {KNOWN_##class, text, descriptor},
static const char *const class_texts[] = {FOR_EACH_KNOWN_CLASS(AS_CLASS_NAME)};
static const struct member_row field_rows[] = {FOR_EACH_KNOWN_FIELD(AS_FIELD_ROW)
                                                   FOR_EACH_ADDED_FIELD(AS_ADDED_FIELD_ROW)};
static const struct member_row method_rows[] = {FOR_EACH_KNOWN_METHOD(AS_METHOD_ROW)};

/* The offsets that layers below this one need. */
static const struct {
    enum known_field field;
    uint32_t *offset;
} layout_rows[] = {
    {FIELD_CLASS_VM_CLASS, &object_layout.mirror_class_offset},
    {FIELD_CLASS_VM_SIZE, &object_layout.mirror_size_offset},
    {FIELD_CLASS_VM_STATIC_COUNT, &object_layout.mirror_static_count_offset},
    {FIELD_REFERENCE_REFERENT, &object_layout.referent_offset},
    {FIELD_REFERENCE_DISCOVERED, &object_layout.discovered_offset},
    {FIELD_REFERENCE_NEXT, &object_layout.reference_next_offset},
    {FIELD_SOFT_REFERENCE_TIMESTAMP, &object_layout.soft_timestamp_offset},
    {FIELD_SOFT_REFERENCE_CLOCK, &object_layout.soft_clock_offset},
    {FIELD_MEMBER_NAME_METHOD, &object_layout.resolved_method_offset},
    {FIELD_RESOLVED_METHOD_NAME_VM_TARGET, &object_layout.method_target_offset},
    {FIELD_METHOD_HANDLE_FORM, &object_layout.handle_form_offset},
    {FIELD_LAMBDA_FORM_VMENTRY, &object_layout.form_entry_offset},
};

struct class *known_classes[KNOWN_CLASS_COUNT];
uint32_t known_offsets[KNOWN_FIELD_COUNT];
struct method *known_methods[KNOWN_METHOD_COUNT];

static const struct symbol *class_names[KNOWN_CLASS_COUNT];

void known_rows_initialize(void) {
    for (size_t i = 0; i < KNOWN_CLASS_COUNT; i++)
        class_names[i] = symbol_from_text(class_texts[i]);
}

enum known_class known_class_named(const struct symbol *name) {
    enum known_class class = 0;
    while (class < KNOWN_CLASS_COUNT && class_names[class] != name)
        class += 1;
    return class;
}

uint16_t known_added_fields(enum known_class class, struct field *fields) {
    uint16_t count = 0;
    for (size_t i = 0; class != KNOWN_CLASS_COUNT && i < KNOWN_FIELD_COUNT; i++) {
        const struct member_row *row = &field_rows[i];
        if (row->class != class || !row->descriptor)
            continue;
        if (fields)
            fields[count] = (struct field){.name = symbol_from_text(row->name),
                                           .descriptor = symbol_from_text(row->descriptor),
                                           .access = ACC_PRIVATE | ACC_SYNTHETIC,
                                           .type = type_from_letter(row->descriptor[0])};
        count++;
    }
    return count;
}

static noreturn void refuse_class(const struct member_row *row) {
    exit_with_error("Merapi needs the class library of JDK 25, but this %s has no member %s%s", class_texts[row->class],
                    row->name, row->descriptor ? row->descriptor : "");
}

static uint32_t find_offset(const struct class *class, const struct member_row *row) {
    const struct symbol *name = symbol_from_text(row->name);
    for (int i = 0; i < class->field_count + class->added_field_count; i++)
        if (class->fields[i].name == name)
            return class->fields[i].offset;
    refuse_class(row);
}

static struct method *find_method(const struct class *class, const struct member_row *row) {
    const struct symbol *name = symbol_from_text(row->name);
    for (int i = 0; i < class->method_count; i++) {
        struct method *method = &class->methods[i];
        if (method->name == name && (!row->descriptor || symbol_is(method->descriptor, row->descriptor)))
            return method;
    }
    refuse_class(row);
}

void known_rows_bind(struct class *class) {
    enum known_class known = known_class_named(class->name);
    if (known == KNOWN_CLASS_COUNT)
        return;
    for (size_t i = 0; i < KNOWN_FIELD_COUNT; i++)
        if (field_rows[i].class == known)
            known_offsets[i] = find_offset(class, &field_rows[i]);
    for (size_t i = 0; i < KNOWN_METHOD_COUNT; i++)
        if (method_rows[i].class == known)
            known_methods[i] = find_method(class, &method_rows[i]);
    for (size_t i = 0; i < ARRAY_LENGTH(layout_rows); i++)
        if (field_rows[layout_rows[i].field].class == known)
            *layout_rows[i].offset = known_offsets[layout_rows[i].field];
    if (known == KNOWN_SOFT_REFERENCE)
        object_layout.soft_reference_class = class;
    /* Release: pairs with the acquire in known_class_load, so whoever sees the class sees its rows. */
    __atomic_store_n(&known_classes[known], class, __ATOMIC_RELEASE);
}

struct class *known_class_load(struct thread *self, enum known_class name) {
    struct class *class = __atomic_load_n(&known_classes[name], __ATOMIC_ACQUIRE);
    return class ? class : class_load(self, boot_loader(), class_names[name]);
}

struct class *known_class_initialize(struct thread *self, enum known_class name) {
    struct class *class = known_class_load(self, name);
    return class && class_initialize(self, class) ? class : NULL;
}
