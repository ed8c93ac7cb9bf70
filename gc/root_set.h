/* All the roots of the heap, with the world stopped. The strong ones come in groups that workers claim: one for each
 * provider, and one for each thread. */
#pragma once
#include "gc/workers.h"
#include "merapi/object/roots.h"

void root_set_initialize(void);
/* These set heap_root_scope for the visits that follow, up to root_set_widen. */
void root_set_narrow_to_young(bool evacuates_old);
void root_set_narrow_to_marking(bool is_concurrent);
void root_set_widen(void);
void root_set_reset_claims(struct claims *claims);
void root_set_visit_group(size_t index, struct root_visitor *visitor);
/* Objects are already where the visitor says they are, since tables may read them. */
void root_set_visit_weak(struct root_visitor *visitor);
