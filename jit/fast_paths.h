/* The inline parts of the object model, written once for every tier: references and their barrier, allocation,
 * locks, type checks and method selection. A class operand is a constant or a register. */
#pragma once
#include "jit/machine.h"

void emit_load_class(struct assembler *code, enum machine_register to, enum machine_register object);
void emit_decode_reference(struct assembler *code, enum machine_register reg);
void emit_encode_reference(struct assembler *code, enum machine_register to, struct operand from);
/* The snapshot barrier, for a reference as it lies in the heap. */
void emit_log_snapshot(struct assembler *code, struct operand stored);
void emit_mark_card(struct assembler *code, struct operand address);

/* A field or an element. A loaded int is zero-extended in its register; a stored constant reference is null. */
void emit_load_value(struct assembler *code, enum type type, enum machine_register to, struct operand address);
void emit_store_value(struct assembler *code, enum type type, struct operand address, struct operand value);
/* Cuts an int down to the type's range, as a store and a load would. */
void emit_narrow(struct assembler *code, enum type type, enum machine_register reg);
/* The same for a value from C or from raw memory, where any byte but zero is true. */
void emit_normalize(struct assembler *code, enum type type, enum machine_register reg);

/* These leave their inputs as they were on the way to `slow`. */
void emit_allocate_instance(struct assembler *code, enum machine_register result, struct operand class,
                            enum machine_register temporary, struct label slow);
void emit_allocate_array(struct assembler *code, enum machine_register result, struct operand class,
                         struct operand length, enum machine_register temporary, struct label slow);
void emit_lock(struct assembler *code, enum machine_register object, enum machine_register temporary,
               enum machine_register spare, struct label slow);
void emit_unlock(struct assembler *code, enum machine_register object, enum machine_register temporary,
                 enum machine_register spare, struct label slow);

/* Falls through if `class` is a subtype of `super`. Neither is in REGISTER_SCRATCH. */
void emit_subtype_check(struct assembler *code, enum machine_register class, struct operand super,
                        struct label failure);

/* Leaves the interface's itable entry in `entry`. */
void emit_find_interface(struct assembler *code, enum machine_register entry, enum machine_register class,
                         enum machine_register interface, struct label missing);
/* Replaces REGISTER_METHOD by what the class selects for it. At `missing`, `temporary` holds the interface. */
void emit_select_method(struct assembler *code, enum machine_register class, enum machine_register temporary,
                        enum machine_register spare, struct label missing);

struct labelled_case {
    int32_t key;
    struct label target;
};
/* The keys rise. The register is overwritten. */
void emit_switch(struct assembler *code, enum machine_register key, const struct labelled_case *cases, uint32_t count,
                 struct label otherwise);
