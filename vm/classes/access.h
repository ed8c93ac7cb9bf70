/* Access control (JVMS 5.4.4), and the checks on a new class's supertypes (JVMS 5.3.5). Each throws if it fails. */
#pragma once
#include "merapi/classes/resolution.h"

MAY_THROW bool check_field_access(struct thread *self, const struct member_request *request, const struct field *field);
MAY_THROW bool check_method_access(struct thread *self, const struct member_request *request,
                                   const struct method *method);

/* The class may be a draft. */
MAY_THROW bool check_supertypes(struct thread *self, const struct class *class);
