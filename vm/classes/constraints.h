/* Loader constraints (JVMS 5.3.4): two loaders must mean the same class by a name in a descriptor that they share. */
#pragma once
#include "merapi/object/class.h"

/* Constrains every class name in a field or method descriptor. Returns a type that they disagree on, or NULL. */
const struct symbol *constraints_impose(const struct symbol *descriptor, struct loader *first, struct loader *second);

/* The loader is about to record `class`. Returns the class that it is bound to by that name, which is `class` unless
 * it was bound to another already. The caller holds loading_lock. */
struct class *constraints_settle(struct loader *loader, struct class *class);
/* Makes a living loader's constraints forget the dead classes and loaders. The world is stopped. */
void constraints_purge(struct loader *loader);
