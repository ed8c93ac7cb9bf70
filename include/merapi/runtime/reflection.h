/* Core reflection: the objects of java.lang.reflect that stand for members, and calls through them. Such an object
 * names its member by its class and `slot`, the member's place in class->methods or class->fields. */
#pragma once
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
