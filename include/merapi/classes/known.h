/* The classes, fields and methods of the class library that the VM itself uses. The boot loader fills in a class's
 * rows when it defines the class, and stops the VM if the library lacks one. */
#pragma once
#include "merapi/classes/known_table.h"
#include "merapi/threads/thread.h"

#define AS_KNOWN_CLASS(name, text) KNOWN_##name,
#define AS_KNOWN_FIELD(class, name, text) FIELD_##class##_##name,
#define AS_ADDED_FIELD(class, name, descriptor) FIELD_##class##_##name,
#define AS_KNOWN_METHOD(class, name, text, descriptor) METHOD_##class##_##name,
enum known_class { FOR_EACH_KNOWN_CLASS(AS_KNOWN_CLASS) KNOWN_CLASS_COUNT };
enum known_field { FOR_EACH_KNOWN_FIELD(AS_KNOWN_FIELD) FOR_EACH_ADDED_FIELD(AS_ADDED_FIELD) KNOWN_FIELD_COUNT };
enum known_method { FOR_EACH_KNOWN_METHOD(AS_KNOWN_METHOD) KNOWN_METHOD_COUNT };

extern struct class *known_classes[KNOWN_CLASS_COUNT]; /* NULL until loaded. */
extern uint32_t known_offsets[KNOWN_FIELD_COUNT];
extern struct method *known_methods[KNOWN_METHOD_COUNT];

/* These three need the class to be loaded: having an instance of it shows that. */
static inline struct class *known_class(enum known_class name) {
    ASSERT(known_classes[name], "the class has not been loaded");
    return known_classes[name];
}

static inline uint32_t known_offset(enum known_field name) {
    ASSERT(known_offsets[name], "the field's class has not been loaded");
    return known_offsets[name];
}

static inline struct method *known_method(enum known_method name) {
    ASSERT(known_methods[name], "the method's class has not been loaded");
    return known_methods[name];
}

/* Named as CLASS_FIELD. The object of a static field is its class's mirror. */
#define KNOWN_VALUE(type, object, field) OBJECT_FIELD(type, object, known_offset(FIELD_##field))
#define KNOWN_LOAD(object, field) object_load(object, known_offset(FIELD_##field))
#define KNOWN_STORE(self, object, field, value) heap_store_reference(self, object, known_offset(FIELD_##field), value)

MAY_THROW struct class *known_class_load(struct thread *self, enum known_class name);
MAY_THROW struct class *known_class_initialize(struct thread *self, enum known_class name);

struct class *primitive_class(enum type type); /* void too. */
struct class *primitive_array_class(enum type type);
