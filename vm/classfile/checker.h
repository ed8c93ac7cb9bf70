/* The type checker (JVMS 4.10.1): one pass over a method's code, which carries the types of its frame forward and
 * compares them with the method's stack maps wherever paths join.
 *
 * A function that returns false has either recorded an error in the checker, or left the exception of a class that
 * could not be loaded pending. Any of them may collect; the checker holds no object.
 *   [checker.pairs]  A long or a double is its own type followed by that of its second half, in a frame's locals as
 *                    on its stack, and neither is ever there without the other. */
#pragma once
#include "merapi/base/arena.h"
#include "merapi/base/text.h"
#include "merapi/classes/known.h"
#include "merapi/classfile/verifier.h"
#include "merapi/code/bytecode.h"

/* A verification type. The low two bits say what the rest is: the address of a class's or an array's name, one of
 * the simple types below, or the bci of the `new` that made an object whose constructor has not run. */
typedef uint32_t vtype;

enum { VTYPE_TAG_BITS = 2, VTYPE_TAG_MASK = 3, VTYPE_NAMED = 0, VTYPE_SIMPLE = 1, VTYPE_UNINITIALIZED = 2 };

#define SIMPLE_VTYPE(number) ((number) << VTYPE_TAG_BITS | VTYPE_SIMPLE)
enum {
    VTYPE_TOP = 0,
    /* These have the numbers that stack maps give them. */
    VTYPE_INT = SIMPLE_VTYPE(1),
    VTYPE_FLOAT = SIMPLE_VTYPE(2),
    VTYPE_DOUBLE = SIMPLE_VTYPE(3),
    VTYPE_LONG = SIMPLE_VTYPE(4),
    VTYPE_NULL = SIMPLE_VTYPE(5),
    VTYPE_UNINITIALIZED_THIS = SIMPLE_VTYPE(6),
    VTYPE_DOUBLE_SECOND = SIMPLE_VTYPE(7),
    VTYPE_LONG_SECOND = SIMPLE_VTYPE(8),
    VTYPE_ANY_REFERENCE = SIMPLE_VTYPE(9), /* Only ever expected: initialised or not. */
    VTYPE_VOID = SIMPLE_VTYPE(10),
    VTYPE_ONE_SLOT = SIMPLE_VTYPE(11), /* Only for messages. */
};

static inline vtype vtype_named(const struct symbol *name) {
    return (vtype)(uintptr_t)name;
}

static inline const struct symbol *vtype_name(vtype type) {
    return (const struct symbol *)(uintptr_t)type;
}

static inline vtype vtype_uninitialized(uint32_t bci) {
    return bci << VTYPE_TAG_BITS | VTYPE_UNINITIALIZED;
}

static inline bool vtype_is_named(vtype type) {
    return type != VTYPE_TOP && (type & VTYPE_TAG_MASK) == VTYPE_NAMED;
}

static inline bool vtype_is_new(vtype type) {
    return (type & VTYPE_TAG_MASK) == VTYPE_UNINITIALIZED;
}

static inline bool vtype_is_array(vtype type) {
    return vtype_is_named(type) && vtype_name(type)->text[0] == '[';
}

static inline bool vtype_is_pair(vtype type) {
    return type == VTYPE_LONG || type == VTYPE_DOUBLE;
}

static inline bool vtype_is_second_half(vtype type) {
    return type == VTYPE_LONG_SECOND || type == VTYPE_DOUBLE_SECOND;
}

static inline vtype vtype_second_half(vtype type) {
    return type == VTYPE_LONG ? VTYPE_LONG_SECOND : VTYPE_DOUBLE_SECOND;
}

struct type_frame {
    vtype *locals; /* Those from local_count on are top. */
    vtype *stack;
    uint32_t local_count;
    uint32_t depth;
    uint32_t bci;
    bool has_uninitialized_this;
};

/* A method descriptor, or a field's, whose type is then the result. */
struct signature {
    vtype result;
    uint32_t parameter_count;
    uint32_t parameter_slots;
    vtype parameters[];
};

enum bci_mark {
    MARK_INSTRUCTION = 1 << 0,
    MARK_TRY_START = 1 << 1,
};

struct checker {
    struct thread *thread;
    struct class *class;
    const struct constant_pool *pool;
    struct scratch class_scratch;
    const struct signature **signatures; /* By the pool index of the descriptor. */
    vtype this_type;
    vtype object_type;
    vtype throwable_type;
    enum known_class error_class;
    struct text error;     /* Empty if there is none. */
    bool is_table_corrupt; /* The error is in the very encoding of a StackMapTable. */

    /* Of the method being checked. */
    const struct method *method;
    struct scratch method_scratch;
    struct method_code code;
    vtype result_type;
    uint8_t *marks;                /* By bci, up to the code's length. */
    const struct stack_map **maps; /* The same. */
    struct type_frame frame;
    struct type_frame map_frame; /* The stack map that was last unpacked. */
    uint32_t starting_depth;     /* Of the stack before the present instruction. */
    uint32_t error_bci;       /* Where an error is said to be: the present instruction, or the join that it fails at. */
    bool have_locals_changed; /* Since the handlers were last checked. */
};

/* verification_types.c */
vtype vtype_of_descriptor(const struct checker *checker, const char *descriptor);
vtype vtype_component(const struct checker *checker, vtype array); /* Of an array of references. */
vtype vtype_array_of(const struct checker *checker, vtype component);
const struct signature *signature_parse(const struct checker *checker, const char *descriptor, struct scratch *scratch);
const struct signature *member_signature(struct checker *checker, uint32_t index);

enum verdict { VERDICT_NO, VERDICT_YES, VERDICT_THROWN };
MAY_COLLECT enum verdict vtype_assign_unequal(struct checker *checker, vtype from, vtype to);

MAY_COLLECT static inline enum verdict vtype_assign(struct checker *checker, vtype from, vtype to) {
    return from == to || to == VTYPE_TOP ? VERDICT_YES : vtype_assign_unequal(checker, from, to);
}

/* stack_maps.c */
bool stack_maps_read(struct checker *checker); /* The checker's frame is the one at the method's entry. */
bool stack_map_enter(struct checker *checker, bool is_fallen_into);
bool stack_map_check_jump(struct checker *checker, uint32_t target);
bool stack_map_check_handler(struct checker *checker, const struct exception_handler *handler);

/* instruction_rules.c */
bool check_instruction(struct checker *checker, const struct instruction *instruction);
bool check_type(struct checker *checker, const vtype *slot, vtype expected, const char *headline);
bool frame_push(struct checker *checker, vtype type);
bool frame_pop(struct checker *checker, vtype expected);
void frame_replace(struct checker *checker, vtype old_type, vtype new_type);
bool check_constant(struct checker *checker, uint32_t index, uint32_t allowed_tags); /* A bit for each tag. */

/* The value that was last popped stays readable until the next push. */
static inline const vtype *frame_popped(const struct checker *checker) {
    return &checker->frame.stack[checker->frame.depth];
}

/* member_rules.c */
bool check_field_instruction(struct checker *checker, const struct instruction *instruction);
bool check_invoke_instruction(struct checker *checker, const struct instruction *instruction);

/* type_checker.c */
bool check_class_types(struct checker *checker);
bool check_active_handlers(struct checker *checker);

/* verify_errors.c. Each returns false. An error is a headline, which the other functions follow with its details. */
bool checker_fail_format(struct checker *checker, const char *format, ...) PRINTF_FORMAT(2, 3) __attribute__((cold));
bool checker_fail(struct checker *checker, const char *format, ...) PRINTF_FORMAT(2, 3) __attribute__((cold));
bool checker_explain(struct checker *checker, const char *format, ...) PRINTF_FORMAT(2, 3) __attribute__((cold));
bool checker_show_frame(struct checker *checker, const char *title, const struct type_frame *frame);
/* These have no better reason than that the bytecode is wrong. */
bool checker_explain_code(struct checker *checker);
bool checker_fail_code(struct checker *checker, const char *headline);
/* These show the current frame too. `origin` follows the expected type; VTYPE_TOP says that the type is just invalid.
 */
bool checker_explain_type(struct checker *checker, const vtype *slot, vtype expected, const char *origin);
bool checker_explain_frame(struct checker *checker, const char *reason);
