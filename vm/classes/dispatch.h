/* Method selection (JVMS 5.4.5 and 5.4.6), done ahead of time into vtables and itables.
 *   [vtable.slot]    A method's table_index names a slot that holds, in every subclass, the method selected for it.
 *   [itable.always]  Methods of interfaces have no vtable slots: every call of one goes through the itable. */
#pragma once
#include "merapi/base/vector.h"
#include "merapi/threads/thread.h"

typedef VECTOR(struct method *) method_list;

/* Sets the table_index of each method and the class's vtable_length, and appends the vtable to `slots`. The class may
 * be a draft, which its methods do not point to yet. Throws if it overrides a final method. */
MAY_THROW bool vtable_plan(struct thread *self, struct class *class, method_list *slots);

/* Fills in the itable, marks what the class overrides, and checks the loader constraints that both imply. Its
 * superclass is linked. Several threads may do this at once. */
MAY_THROW bool dispatch_tables_link(struct thread *self, struct class *class);

/* The best of the maximally specific superinterface methods: the one that is not abstract, or else any; NULL if there
 * is none. `is_conflict` says whether several are not abstract. */
struct method *find_interface_method(const struct class *class, const struct symbol *name,
                                     const struct symbol *descriptor, bool *is_conflict);
