/* Linking instructions. In a body's executable copy, an instruction that names the constant pool names one of the
 * body's sites instead. Linking fills the site and then replaces the opcode by a quick one, which checks nothing.
 *
 * The copy differs from the class file in other small ways that suit the interpreter: operands are in the machine's
 * byte order, and a local's index is complemented, because slots run downwards. */
#pragma once
#include "merapi/code/bytecode.h"
#include "merapi/threads/thread.h"

enum quick_bytecode {
    /* A field's site has its offset as detail. Its pointer is the root of a static field's mirror; a store adds
     * SITE_VOLATILE. The shapes are those of quick_load_types and quick_store_types. */
    QUICK_GETFIELD = BYTECODE_COUNT,
    QUICK_PUTFIELD = QUICK_GETFIELD + 6,
    QUICK_GETSTATIC = QUICK_PUTFIELD + 6,
    QUICK_PUTSTATIC = QUICK_GETSTATIC + 6,
    /* Each call comes with results of 0, 1 and 2 slots. The pointer is the method, and the detail's lowest byte is the
     * number of argument slots. */
    QUICK_CALL_STATIC = QUICK_PUTSTATIC + 6,
    QUICK_CALL_DIRECT = QUICK_CALL_STATIC + 3,
    QUICK_CALL_VIRTUAL = QUICK_CALL_DIRECT + 3,     /* The rest of the detail is the vtable index. */
    QUICK_CALL_INTERFACE = QUICK_CALL_VIRTUAL + 3,  /* The pointer is an interface_site. */
    QUICK_CALL_APPENDIX = QUICK_CALL_INTERFACE + 3, /* The whole detail is the appendix's root. */
    /* A value's site holds its bits, and an object's site the address of its root. */
    QUICK_LDC_VALUE = QUICK_CALL_APPENDIX + 3,
    QUICK_LDC_W_VALUE,
    QUICK_LDC2_W_VALUE,
    QUICK_LDC_OBJECT,
    QUICK_LDC_W_OBJECT,
    /* The site holds a class; for anewarray, that of the array. */
    QUICK_NEW,
    QUICK_ANEWARRAY,
    QUICK_CHECKCAST,
    QUICK_INSTANCEOF,
    QUICK_GET_REFERENT, /* A getfield of Reference.referent, which tells concurrent marking what it read. */
    /* These need no site. */
    QUICK_RETURN_BOOLEAN,
    QUICK_RETURN_BYTE,
    QUICK_RETURN_CHAR,
    QUICK_RETURN_SHORT,
    QUICK_SKIP, /* The last two bytes of a five-byte call, so that every call is three bytes long. */
    QUICK_BYTECODE_LIMIT,
};
_Static_assert(QUICK_BYTECODE_LIMIT <= 256, "an opcode is one byte");

enum { QUICK_FIELD_SHAPES = 6, QUICK_RESULT_SIZES = 3, SITE_VOLATILE = 1, SITE_INDEX_SHIFT = 8 };

/* Loads need not tell boolean from byte, nor stores char from short. */
static const enum type quick_load_types[QUICK_FIELD_SHAPES] = {TYPE_BYTE, TYPE_SHORT, TYPE_CHAR,
                                                               TYPE_INT,  TYPE_LONG,  TYPE_REFERENCE};
static const enum type quick_store_types[QUICK_FIELD_SHAPES] = {TYPE_BYTE, TYPE_SHORT, TYPE_BOOLEAN,
                                                                TYPE_INT,  TYPE_LONG,  TYPE_REFERENCE};

struct interface_site {
    _Atomic uint64_t cache; /* The first receiver's class, and in the upper half its method. */
    struct method *method;
    struct class *required; /* The interface that the instruction names, unless that declares the method. */
    const struct class *caller;
};

/* Empties the caches that name dead classes, so that none keeps a class alive. The world is stopped. */
void sites_forget_dead_classes(void);

struct linked_site {
    uint8_t opcode; /* 0 if the instruction could not be linked. */
    /* A class that this thread is still initialising. The instruction stays unquickened, so that others wait. */
    struct class *initializing;
};

/* Makes the body of a method that has code or is native, once. */
struct body *body_prepare(struct method *method);

union site *site_at(const struct body *body, uint32_t bci);

/* Links an instruction with TRAIT_POOL, other than multianewarray; on failure an exception is pending. With a NULL
 * thread it uses only what is already resolved and initialised, and neither throws nor reaches a safepoint. */
MAY_COLLECT struct linked_site site_link(struct thread *self, struct body *body, uint32_t bci);
