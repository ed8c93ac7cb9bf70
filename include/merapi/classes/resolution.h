/* Resolution and access control, by JVMS 5.4.3 and 5.4.4. */
#pragma once
#include "merapi/threads/thread.h"

/* Each resolves a pool entry once, with access checks, and keeps the result or the LinkageError in pool->resolved.
 * None initialises a class, and none checks what depends on the instruction (static or not, final). */
MAY_THROW struct class *resolve_class(struct thread *self, struct constant_pool *pool, uint16_t index);
MAY_THROW struct field *resolve_field(struct thread *self, struct constant_pool *pool, uint16_t index);
/* A signature-polymorphic reference gives the declared native method. The named class is linked on return. */
MAY_THROW struct method *resolve_method(struct thread *self, struct constant_pool *pool, uint16_t index);
MAY_THROW struct object **resolve_string(struct thread *self, struct constant_pool *pool, uint16_t index);

/* The two halves of a sticky failure, for entries and call sites that higher layers resolve. The first keeps the
 * pending exception in `word` if it is a LinkageError and the word is still 0; the second throws what was kept. */
MAY_COLLECT void resolution_record_failure(struct thread *self, struct class *holder, _Atomic uint32_t *word);
MAY_COLLECT void resolution_throw_failure(struct thread *self, uint32_t word);

/* The same without a pool, for method handles and JNI. A NULL accessor skips the access checks. */
struct member_request {
    struct class *accessor;
    struct class *class;
    const struct symbol *name;
    const struct symbol *descriptor;
};
MAY_THROW struct field *resolve_field_named(struct thread *self, const struct member_request *request);
MAY_THROW struct method *resolve_method_named(struct thread *self, const struct member_request *request,
                                              bool is_interface_reference);

/* The searches alone: no checks, no exceptions, NULL if nothing is found. The class is linked. */
struct field *lookup_field(struct class *class, const struct symbol *name, const struct symbol *descriptor);
struct method *lookup_method(struct class *class, const struct symbol *name, const struct symbol *descriptor);

/* What invokespecial in `caller` runs, given the named class and the resolved method. It may be abstract. */
MAY_THROW struct method *select_special_method(struct thread *self, struct class *caller, struct class *named,
                                               struct method *resolved);
/* The error for a call that reached an abstract method, or one whose role is a failure. Receiver may be NULL. */
MAY_COLLECT void throw_selection_error(struct thread *self, struct class *receiver, struct method *selected);
MAY_COLLECT void throw_missing_interface(struct thread *self, struct class *receiver, struct class *interface);
MAY_COLLECT void throw_class_cast(struct thread *self, struct class *from, struct class *to);

bool method_is_signature_polymorphic(const struct method *method);
bool class_is_accessible(const struct class *accessor, const struct class *class);
MAY_THROW bool check_class_access(struct thread *self, const struct class *accessor, const struct class *class);
bool classes_share_package(const struct class *first, const struct class *second);
MAY_THROW struct class *class_nest_host(struct thread *self, struct class *class);
