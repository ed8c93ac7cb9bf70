/* Core reflection: the objects of java.lang.reflect that stand for members, and calls through them. Such an object
 * names its member by its class and `slot`, the member's place in class->methods or class->fields. */
#pragma once
#include "merapi/object/attribute_table.h"
#include "merapi/object/constant_pool.h"
#include "merapi/threads/thread.h"

/* A new Method, or a Constructor for <init>. Loads the classes in the descriptor and the throws clause. */
MAY_THROW struct object *reflection_from_method(struct thread *self, struct method *method);
MAY_THROW struct object *reflection_from_field(struct thread *self, struct field *field);
struct method *reflection_to_method(const struct object *executable); /* Of a Method or a Constructor. */
struct field *reflection_to_field(const struct object *field);

/* The Class[] of a method descriptor's parameters, as `loader` sees them. */
MAY_THROW struct object *reflection_parameter_types(struct thread *self, struct loader *loader,
                                                    const struct symbol *descriptor);

/* Method.invoke and Constructor.newInstance, after Java's access checks. The arguments are an Object[] or null.
 * A primitive result is boxed; what the member throws is wrapped in InvocationTargetException. */
MAY_THROW bool reflection_invoke(struct thread *self, struct handle method, struct handle receiver,
                                 struct handle arguments, struct object **result);
MAY_THROW struct object *reflection_construct(struct thread *self, struct handle constructor, struct handle arguments);

/* The class's name as getName gives it: interned, and kept in Class.name. */
MAY_THROW struct object *reflection_class_name(struct thread *self, struct class *class);

/* `table` is the attribute table of the class, or of one of its members or record components. Arrays and primitives
 * have none. The last two give NULL with nothing pending if there is no such attribute. */
struct attribute reflection_attribute(const struct class *class, const uint8_t *table, enum attribute_kind name);
MAY_COLLECT struct object *reflection_attribute_bytes(struct thread *self, const struct class *class,
                                                      const uint8_t *table, enum attribute_kind name);
MAY_COLLECT struct object *reflection_signature(struct thread *self, const struct class *class, const uint8_t *table);

/* For an attribute that is a count and then that many two-byte items. */
static inline uint16_t attribute_item_count(struct attribute attribute) {
    return attribute.bytes ? read_u2(attribute.bytes) : 0;
}

static inline uint16_t attribute_item(struct attribute attribute, size_t index) {
    return read_u2(attribute.bytes + 2 + 2 * index);
}

bool class_is_record(const struct class *class);
bool field_is_trusted_final(const struct field *field); /* Not even reflection may change it. */
