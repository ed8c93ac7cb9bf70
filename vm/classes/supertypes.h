/* The tables that subtype checks read; class.h describes them. */
#pragma once
#include "merapi/object/class.h"

/* Fills in the display and the secondary supers, which are those of `parent` (NULL for a root) and the `others`.
 * The class itself is primary if it may be and the display has room.
 *   [secondaries.order]  Those of the parent come last. */
void supertypes_set(struct class *class, const struct class *parent, bool may_be_primary,
                    const struct class *const *others, size_t other_count);
size_t supertypes_count_secondaries(const struct class *class);

/* Lists a class's interfaces in its itable, with no methods yet, and sets its supertypes.
 *   [itable.order]  The superclass's interfaces come first, at the same places; the rest follow depth first. */
void supertypes_set_from_declaration(struct class *class);
