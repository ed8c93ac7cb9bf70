/* The collector's side of class unloading: which root groups are traced, and when Metaspace asks for a collection. */
#pragma once
#include "merapi/gc/root_groups.h"

/* The visitor's slots may be copies, so these serve only a marker. */
void unloading_reach(struct root_group *group, struct root_visitor *marker);
void unloading_follow_ties(const struct object *object, struct root_visitor *marker);
void unloading_reach_frames(const struct thread *thread, struct root_visitor *marker);

/* These need the world stopped. The first is the provider of the groups' roots. The last comes when marking has ended
 * and the references are settled; it returns how often unloading_release_some has to be called. */
void unloading_visit_roots(struct root_visitor *visitor);
void unloading_begin(bool is_concurrent);
size_t unloading_end(void);

bool unloading_release_some(void); /* Frees a few dead groups. True if more are left. */
