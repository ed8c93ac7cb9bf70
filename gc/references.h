/* Soft, weak, final and phantom references, for every kind of collection. A tracer that meets a Reference whose
 * referent it has not reached offers it for discovery. Once the strong graph is traced, the discovered references are
 * settled in that order of strength, and those that were cleared go on the pending list for the Reference Handler. */
#pragma once
#include "gc/slots.h"

/* How the present collection sees objects. Any worker may judge, and keep an object that is alive already; only the
 * leader keeps a dead one, and finishes. */
struct reference_tracer {
    bool (*is_alive)(struct object *object);
    void (*keep)(struct worker *worker, reference *slot); /* Keeps the slot's object alive, and the slot up to date. */
    void (*finish)(void);                                 /* Traces all that the kept objects reach. */
};

void references_initialize(void);
void references_begin_discovery(bool clears_all_soft);
/* If the result is false, the caller treats the referent as strong. */
bool references_discover(const struct worker *worker, struct object *reference, const struct class *class);
void references_settle(const struct reference_tracer *tracer);

/* The same for concurrent marking, whose discoveries wait through young pauses. Any thread may discover. */
void references_begin_concurrent_discovery(void);
bool references_discover_concurrently(struct object *reference, const struct class *class);
void references_settle_concurrent(const struct reference_tracer *tracer);
void references_abandon_concurrent(void);

void references_advance_clock(void); /* After the pause's objects have moved. */
void references_wake_handler(void);  /* After the pause. */
