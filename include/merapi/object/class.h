/* What the VM knows of a class, its fields and its methods. All of it lives in the arena of the class's loader,
 * below 2 GB, so generated code names any of it with a 32-bit immediate. */
#pragma once
#include "merapi/object/symbol.h"
#include "merapi/object/type.h"

struct arena;
struct body;
struct class_record;
struct loader;
struct package;
struct root_group;
struct thread;

enum access_flag {
    ACC_PUBLIC = 0x0001,
    ACC_PRIVATE = 0x0002,
    ACC_PROTECTED = 0x0004,
    ACC_STATIC = 0x0008,
    ACC_FINAL = 0x0010,
    ACC_SUPER = 0x0020,
    ACC_SYNCHRONIZED = 0x0020,
    ACC_VOLATILE = 0x0040,
    ACC_BRIDGE = 0x0040,
    ACC_TRANSIENT = 0x0080,
    ACC_VARARGS = 0x0080,
    ACC_NATIVE = 0x0100,
    ACC_INTERFACE = 0x0200,
    ACC_ABSTRACT = 0x0400,
    ACC_STRICT = 0x0800,
    ACC_SYNTHETIC = 0x1000,
    ACC_ANNOTATION = 0x2000,
    ACC_ENUM = 0x4000,
    ACC_MODULE = 0x8000,
};

/* The annotations that the VM obeys, in privileged classes only. */
enum vm_annotation {
    ANNOTATION_CALLER_SENSITIVE = 1 << 0,
    ANNOTATION_HIDDEN = 1 << 1, /* Also on every method of a hidden class. */
    ANNOTATION_LAMBDA_FORM = 1 << 2,
    ANNOTATION_CHANGES_CURRENT_THREAD = 1 << 3,
    ANNOTATION_SCOPED = 1 << 4,
    ANNOTATION_RESERVED_STACK = 1 << 5,
    ANNOTATION_STABLE = 1 << 6,
    ANNOTATION_FORCE_INLINE = 1 << 7,
    ANNOTATION_DONT_INLINE = 1 << 8,
    ANNOTATION_INTRINSIC_CANDIDATE = 1 << 9,
    ANNOTATION_CONTENDED = 1 << 10,
};

struct field {
    struct class *holder;
    const struct symbol *name;
    const struct symbol *descriptor;
    const uint8_t *attributes; /* In the class file, at attributes_count; NULL for a field that the VM added. */
    uint32_t offset;           /* In the instance, or for a static field in the holder's mirror. */
    uint16_t access;
    uint16_t annotations;
    enum type type;
};

/* Methods that have no bytecode and no native function: the VM makes them for dispatch tables and method handles. */
enum __attribute__((packed)) method_role {
    METHOD_ORDINARY,
    METHOD_CONFLICT,     /* Stands in a table for conflicting default methods. */
    METHOD_INACCESSIBLE, /* Stands in an interface table for a selected method that is not public. */
    METHOD_INVOKE_BASIC,
    METHOD_LINK_TO_STATIC,
    METHOD_LINK_TO_SPECIAL,
    METHOD_LINK_TO_VIRTUAL,
    METHOD_LINK_TO_INTERFACE,
    METHOD_LINK_TO_NATIVE,
};

enum { METHOD_NO_INDEX = -1 };

struct method {
    _Atomic(const void *) entry; /* Where every call goes. It starts as method_first_entry. */
    _Atomic(struct body *) body; /* NULL until the method first runs. */
    struct class *holder;
    const struct symbol *name;
    const struct symbol *descriptor;
    const uint8_t *attributes; /* In the class file, at attributes_count; NULL for a method that the VM made. */
    union {
        const uint8_t *code;             /* The Code attribute's content, at max_stack; NULL if abstract. */
        _Atomic(void *) native_function; /* If ACC_NATIVE. NULL until linked or registered. */
    };
    /* In a class: the place in the vtable. In an interface: the place in that interface's itable entry. */
    int32_t table_index;
    uint16_t access;
    uint16_t annotations;
    uint8_t argument_slots; /* With the receiver; a long or a double takes two. */
    enum type result_type;
    enum method_role role;
    /* Set when a class that overrides it, directly or not, is linked: before that class has an instance. */
    _Atomic bool is_overridden;
    uint8_t intrinsic; /* Kept by the execution engine; 0 until it has looked. */
};

/* The stub that prepares a method when it is first called. The execution engine sets it before any class loads. */
extern const void *method_first_entry;

enum __attribute__((packed)) class_kind {
    CLASS_INSTANCE,
    CLASS_REFERENCE, /* A subclass of java.lang.ref.Reference with a reference_strength. */
    CLASS_MIRROR,    /* java.lang.Class: static fields follow the instance fields. */
    CLASS_OBJECT_ARRAY,
    CLASS_PRIMITIVE_ARRAY,
    CLASS_PRIMITIVE, /* int.class and its kin, which have no instances. */
};

enum __attribute__((packed)) reference_strength {
    STRENGTH_STRONG,
    STRENGTH_SOFT,
    STRENGTH_WEAK,
    STRENGTH_FINAL,
    STRENGTH_PHANTOM,
};

enum __attribute__((packed)) class_state {
    CLASS_LOADED,
    CLASS_LINKED,
    CLASS_INITIALIZING,
    CLASS_ERRONEOUS,
    CLASS_INITIALIZED,
};

/* What an instance keeps alive, apart from the objects in its fields. */
enum class_tie {
    TIE_CLASS = 1 << 0,  /* Its own class, which could be unloaded. */
    TIE_MIRROR = 1 << 1, /* The class that it stands for. */
    TIE_LOADER = 1 << 2, /* The classes that it has loaded. */
};

/* Adjacent reference fields. */
struct reference_run {
    uint32_t offset;
    uint32_t count;
};

struct itable_entry {
    struct class *interface;
    struct method **methods; /* By the table_index of the interface's own methods; never NULL at a used index. */
};

enum { CLASS_ALIGNMENT = 512, CLASS_DISPLAY_DEPTH = 8 };

struct class {
    /* What collectors and allocation read, in one cache line. */
    uint32_t instance_size; /* In bytes, aligned. For a mirror, without the statics; for arrays, the base offset. */
    enum class_kind kind;
    enum reference_strength strength;
    enum type element_type; /* Of an array; for CLASS_PRIMITIVE, the type itself. */
    uint8_t element_shift;
    _Atomic(enum class_state) state;
    bool has_finalizer;
    bool is_hidden;
    bool is_cloneable;
    uint32_t reference_run_count;
    uint8_t ties;
    /* All reference fields, inherited ones too, by rising offset. A CLASS_REFERENCE leaves out the referent. */
    const struct reference_run *reference_runs;
    struct object **mirror; /* A root that holds the java.lang.Class. */
    struct root_group *root_group;
    struct loader *loader;
    struct class *component; /* Of an array, primitive or not. */

    /* Subtype checks. A class is primary if its chain of superclasses is short enough for the display; an array's
     * chain runs String[], Object[], Object. S is a subtype of a primary T if S's word at T.display_offset is T. */
    uint32_t display_offset; /* From the start of this struct; 0 if the class is not primary. */
    uint32_t display[CLASS_DISPLAY_DEPTH];
    const uint32_t *secondary_supers;  /* Every supertype that is not primary, itself included; ends in 0. */
    uint64_t secondary_bit;            /* One bit, spread evenly over the classes. */
    uint64_t secondary_mask;           /* The bits of secondary_supers, which make most failing checks quick. */
    const struct itable_entry *itable; /* Every interface, direct or not; ends in a NULL interface. */
    _Atomic(struct thread *) initializing_thread;

    const struct symbol *name;    /* In internal form: java/lang/String, [I. */
    struct class *super;          /* As getSuperclass sees it, but Object for an interface. */
    struct class **interfaces;    /* The direct ones. */
    struct field *fields;         /* In class file order, then those that the VM added. */
    struct method *methods;       /* In class file order. */
    const uint16_t *method_index; /* A hash table of places in `methods`, counted from 1; NULL if they are few. */
    struct constant_pool *pool;
    const uint8_t *attributes; /* In the class file, at attributes_count. */
    const struct symbol *source_file;
    struct arena *arena;
    struct package *package;
    struct class_record *record; /* What only class loading needs. */
    _Atomic(struct class *) array_class;
    _Atomic(struct class *) nest_host; /* NULL until it is first asked for. */
    uint16_t interface_count;
    uint16_t field_count; /* Without those that the VM added. */
    uint16_t added_field_count;
    uint16_t method_count;
    uint16_t access; /* As in the class file. */
    uint16_t major_version;
    uint16_t minor_version;
    uint32_t vtable_length;
    struct method *vtable[];
};

static inline bool class_is_interface(const struct class *class) {
    return (class->access & ACC_INTERFACE) != 0;
}

static inline bool class_is_array(const struct class *class) {
    return class->kind == CLASS_OBJECT_ARRAY || class->kind == CLASS_PRIMITIVE_ARRAY;
}

static inline bool class_is_initialized(const struct class *class) {
    /* Acquire: pairs with the release store that ends initialisation, so the statics are seen. */
    return atomic_load_explicit(&class->state, memory_order_acquire) == CLASS_INITIALIZED;
}

static inline struct object *class_mirror(const struct class *class) {
    return *class->mirror;
}

static inline bool method_is_static(const struct method *method) {
    return (method->access & ACC_STATIC) != 0;
}

bool class_is_subtype(const struct class *class, const struct class *super);

void class_index_methods(struct class *class); /* Makes class_find_method take constant time. */

/* Members that the class itself declares; NULL if there is none. */
struct method *class_find_method(const struct class *class, const struct symbol *name, const struct symbol *descriptor);
struct field *class_find_field(const struct class *class, const struct symbol *name, const struct symbol *descriptor);

/* The method that a virtual or interface call of `resolved` reaches; NULL if the receiver lacks the interface. */
struct method *class_select_method(const struct class *receiver, struct method *resolved);

/* Names for messages, appended to `out`. */
struct text;
void class_append_name(struct text *out, const struct class *class);          /* java.lang.String, [I: as getName. */
void descriptor_append_source_name(struct text *out, const char *descriptor); /* java.lang.String, int[]. */
void method_append_name(struct text *out, const struct method *method);       /* void a.B.run(int, long[]). */
