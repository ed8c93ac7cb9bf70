/* Linking through java.lang.invoke: dynamic constants, invokedynamic and the signature-polymorphic methods. */
#pragma once
#include "merapi/threads/thread.h"

/* What a call site runs: `method`, with the site's arguments, and then the appendix if there is one. */
struct linked_call {
    struct method *method;
    struct object **appendix; /* A root of the calling class, or NULL. */
};

/* Runs the bootstrap method each time. The caller publishes the first result, or records the failure. */
MAY_THROW bool link_dynamic_call(struct thread *self, struct constant_pool *pool, uint16_t index,
                                 struct linked_call *call);
/* For a pool entry that resolved to the signature-polymorphic method `declared`. invokeBasic and linkTo* give a
 * method with that role and the site's argument_slots, whose code the execution engine supplies: it follows
 * MemberName.method to its struct method, and dispatches by that method's holder and table_index. */
MAY_THROW bool link_polymorphic_call(struct thread *self, struct constant_pool *pool, uint16_t index,
                                     struct method *declared, struct linked_call *call);

/* The root of any loadable constant, resolved once. Numbers and primitive dynamic constants are boxed, and the root
 * of a dynamic constant may hold null. */
MAY_THROW struct object **resolve_constant(struct thread *self, struct constant_pool *pool, uint16_t index);
