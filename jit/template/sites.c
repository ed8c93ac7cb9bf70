/* The linkage checks that depend on the instruction (JVMS 6.5), and the choice of its quick form. */
#include "jit/template/sites.h"

#include "merapi/base/arena.h"
#include "merapi/base/lock.h"
#include "merapi/base/text.h"
#include "merapi/base/vector.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "merapi/classes/objects.h"
#include "merapi/classes/resolution.h"
#include "merapi/gc/root_groups.h"
#include "merapi/runtime/method_handles.h"

enum { NOT_LINKED = 0, FIRST_VERSION_WITH_STRICT_FINALS = 53 };

struct linker {
    struct thread *self; /* NULL when nothing may be resolved or thrown. */
    struct body *body;
    struct constant_pool *pool;
    struct class *caller;
    enum bytecode opcode;
    uint16_t index;
    union site *site;
    struct class *initializing;
};

static struct lock interface_sites_lock = LOCK_INITIALIZER(LOCK_RANK_LEAF);
static VECTOR(struct interface_site *) interface_sites;

static uint32_t low_address(const void *pointer) {
    return (uint32_t)(uintptr_t)pointer;
}

/* The first result wins, so that all threads use one inline cache and one dynamic call site. */
static void fill(const struct linker *linker, uint32_t pointer, uint32_t detail) {
    uint64_t empty = 0;
    atomic_compare_exchange_strong(&linker->site->bits, &empty, (uint64_t)detail << 32 | pointer);
}

MAY_THROW static bool require_initialized(struct linker *linker, struct class *class) {
    if (class_is_initialized(class))
        return true;
    if (linker->self ? !class_initialize(linker->self, class) : class->initializing_thread != thread_current())
        return false;
    if (!class_is_initialized(class))
        linker->initializing = class;
    return true;
}

MAY_THROW static struct class *linked_class(const struct linker *linker, uint16_t index) {
    return linker->self ? resolve_class(linker->self, linker->pool, index) : pool_resolved(linker->pool, index);
}

MAY_COLLECT static uint8_t refuse(const struct linker *linker, enum known_class error, const struct text *message) {
    if (linker->self)
        throw_new(linker->self, error, "%s", text_string(message));
    return NOT_LINKED;
}

static void append_field_name(struct text *out, const struct field *field) {
    class_append_name(out, field->holder);
    text_printf(out, ".%s", field->name->text);
}

/* Appends the reason if this method may not assign the final field. */
static bool is_forbidden_update(const struct linker *linker, const struct field *field, struct text *message) {
    bool is_static = field->access & ACC_STATIC;
    const struct symbol *initializer = is_static ? SYMBOL(CLINIT) : SYMBOL(INIT);
    const struct symbol *updater = linker->body->method->name;
    bool is_own = field->holder == linker->caller;
    if (is_own && (updater == initializer || linker->caller->major_version < FIRST_VERSION_WITH_STRICT_FINALS))
        return false;
    text_printf(message, "Update to %s final field ", is_static ? "static" : "non-static");
    append_field_name(message, field);
    if (is_own) {
        text_printf(message, " attempted from a different method (%s) than the initializer method %s ", updater->text,
                    initializer->text);
        return true;
    }
    text_append(message, " attempted from a different class (");
    class_append_name(message, linker->caller);
    text_append(message, ") than the field's declaring class");
    return true;
}

static uint8_t field_shape(enum type type, bool is_store) {
    const enum type *shapes = is_store ? quick_store_types : quick_load_types;
    for (int shape = 0; shape < QUICK_FIELD_SHAPES; shape++)
        if (shapes[shape] == type)
            return shape;
    uint8_t shape = 0;
    while (type_table[shapes[shape]].size_shift != type_table[type].size_shift)
        shape++;
    return shape;
}

MAY_COLLECT static uint8_t link_field(struct linker *linker) {
    struct field *field = linker->self ? resolve_field(linker->self, linker->pool, linker->index)
                                       : pool_resolved(linker->pool, linker->index);
    if (!field)
        return NOT_LINKED;
    bool is_static = linker->opcode == BYTECODE_GETSTATIC || linker->opcode == BYTECODE_PUTSTATIC;
    bool is_store = linker->opcode == BYTECODE_PUTFIELD || linker->opcode == BYTECODE_PUTSTATIC;
    TEXT(message);
    if (is_static != ((field->access & ACC_STATIC) != 0)) {
        text_printf(&message, "Expected %s field ", is_static ? "static" : "non-static");
        append_field_name(&message, field);
        return refuse(linker, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR, &message);
    }
    if (is_store && field->access & ACC_FINAL && is_forbidden_update(linker, field, &message))
        return refuse(linker, KNOWN_ILLEGAL_ACCESS_ERROR, &message);
    if (is_static && !require_initialized(linker, field->holder))
        return NOT_LINKED;
    uint32_t pointer = is_static ? low_address(field->holder->mirror) : 0;
    fill(linker, is_store && field->access & ACC_VOLATILE ? pointer | SITE_VOLATILE : pointer, field->offset);
    bool is_referent =
        field->holder == known_classes[KNOWN_REFERENCE] && field->offset == object_layout.referent_offset;
    if (is_referent && linker->opcode == BYTECODE_GETFIELD)
        return QUICK_GET_REFERENT;
    uint8_t first = is_static ? QUICK_GETSTATIC : QUICK_GETFIELD;
    return first + (is_store ? QUICK_FIELD_SHAPES : 0) + field_shape(field->type, is_store);
}

static uint8_t call_opcode(const struct linker *linker, enum quick_bytecode kind) {
    const char *result = descriptor_result(pool_member_descriptor(linker->pool, linker->index)->text);
    return kind + type_table[type_from_letter(*result)].slots;
}

static uint8_t link_plain_call(const struct linker *linker, enum quick_bytecode kind, const struct method *method) {
    uint32_t index = kind == QUICK_CALL_VIRTUAL ? (uint32_t)method->table_index : 0;
    fill(linker, low_address(method), index << SITE_INDEX_SHIFT | method->argument_slots);
    return call_opcode(linker, kind);
}

void sites_forget_dead_classes(void) {
    size_t kept = 0;
    for (size_t i = 0; i < interface_sites.count; i++) {
        struct interface_site *site = interface_sites.items[i];
        if (class_is_dead(site->caller))
            continue;
        const struct class *receiver = (const struct class *)(uintptr_t)(uint32_t)site->cache;
        if (receiver && class_is_dead(receiver))
            site->cache = 0;
        interface_sites.items[kept++] = site;
    }
    interface_sites.count = kept;
}

static struct interface_site *interface_site_new(const struct class *caller) {
    struct interface_site *site = arena_allocate(caller->arena, sizeof *site);
    site->caller = caller;
    LOCK_SCOPE(&interface_sites_lock);
    VECTOR_PUSH(&interface_sites, site);
    return site;
}

static uint8_t link_interface_call(const struct linker *linker, struct class *named, struct method *method) {
    struct interface_site *site = interface_site_new(linker->caller);
    bool is_found_by_dispatch = named == method->holder && method->table_index != METHOD_NO_INDEX;
    site->method = method;
    site->required = class_is_interface(named) && !is_found_by_dispatch ? named : NULL;
    fill(linker, low_address(site), method->argument_slots);
    return call_opcode(linker, QUICK_CALL_INTERFACE);
}

static void fill_linked_call(const struct linker *linker, const struct linked_call *call) {
    fill(linker, low_address(call->method),
         call->appendix ? low_address(call->appendix) : call->method->argument_slots);
}

static uint8_t linked_call_opcode(const struct linker *linker) {
    return call_opcode(linker, linker->site->detail > UINT8_MAX ? QUICK_CALL_APPENDIX : QUICK_CALL_STATIC);
}

MAY_COLLECT static uint8_t link_polymorphic(const struct linker *linker, struct method *declared) {
    struct linked_call call;
    if (!linker->self || !link_polymorphic_call(linker->self, linker->pool, linker->index, declared, &call))
        return NOT_LINKED;
    fill_linked_call(linker, &call);
    return linked_call_opcode(linker);
}

/* A failure is kept in the site's pointer, as it would be in a pool entry. */
MAY_COLLECT static uint8_t link_dynamic(const struct linker *linker) {
    struct thread *self = linker->self;
    struct linked_call call;
    if (!self)
        return NOT_LINKED;
    if (!linker->site->bits) {
        if (link_dynamic_call(self, linker->pool, linker->index, &call))
            fill_linked_call(linker, &call);
        else
            resolution_record_failure(self, linker->caller, (_Atomic uint32_t *)&linker->site->pointer);
    }
    uint32_t outcome = (uint32_t)linker->site->bits;
    if (outcome && !(outcome & RESOLUTION_FAILED)) {
        exception_take(self); /* Another thread's success stands, even if this one failed. */
        return linked_call_opcode(linker);
    }
    if (!self->pending_exception)
        resolution_throw_failure(self, outcome);
    return NOT_LINKED;
}

MAY_COLLECT static uint8_t refuse_call(const struct linker *linker, enum known_class error, const char *prefix,
                                       const struct method *method) {
    TEXT(message);
    text_printf(&message, "%s'", prefix);
    method_append_name(&message, method);
    text_append_char(&message, '\'');
    return refuse(linker, error, &message);
}

MAY_COLLECT static uint8_t link_special(const struct linker *linker, struct class *named, struct method *method) {
    bool is_constructor = method->name == SYMBOL(INIT);
    if (is_constructor && method->holder != named) {
        TEXT(message);
        class_append_name(&message, named);
        text_append(&message, ": method 'void <init>");
        text_append_bytes(&message, method->descriptor->text, method->descriptor->length - 1);
        text_append(&message, "' not found");
        return refuse(linker, KNOWN_NO_SUCH_METHOD_ERROR, &message);
    }
    bool selects_itself =
        is_constructor || (method->holder == named && (named == linker->caller || named == linker->caller->super));
    if (!selects_itself)
        method = linker->self ? select_special_method(linker->self, linker->caller, named, method) : NULL;
    return method ? link_plain_call(linker, QUICK_CALL_DIRECT, method) : NOT_LINKED;
}

MAY_COLLECT static uint8_t link_instance_call(const struct linker *linker, struct method *method) {
    if (method_is_static(method))
        return refuse_call(linker, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR,
                           linker->opcode == BYTECODE_INVOKEVIRTUAL ? "Expecting non-static method "
                                                                    : "Expected instance not static method ",
                           method);
    struct class *named = linked_class(linker, pool_member_class_index(linker->pool, linker->index));
    if (!named)
        return NOT_LINKED;
    if (linker->opcode == BYTECODE_INVOKESPECIAL)
        return link_special(linker, named, method);
    if (linker->opcode == BYTECODE_INVOKEINTERFACE || class_is_interface(method->holder))
        return link_interface_call(linker, named, method);
    bool is_final = method->table_index == METHOD_NO_INDEX || (method->access | method->holder->access) & ACC_FINAL;
    return link_plain_call(linker, is_final ? QUICK_CALL_DIRECT : QUICK_CALL_VIRTUAL, method);
}

MAY_COLLECT static uint8_t link_call(struct linker *linker) {
    struct method *method = linker->self ? resolve_method(linker->self, linker->pool, linker->index)
                                         : pool_resolved(linker->pool, linker->index);
    if (!method)
        return NOT_LINKED;
    bool is_static_call = linker->opcode == BYTECODE_INVOKESTATIC;
    if (is_static_call == method_is_static(method) && method_is_signature_polymorphic(method))
        return link_polymorphic(linker, method);
    if (!is_static_call)
        return link_instance_call(linker, method);
    if (!method_is_static(method))
        return refuse_call(linker, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR, "Expected static method ", method);
    return require_initialized(linker, method->holder) ? link_plain_call(linker, QUICK_CALL_STATIC, method)
                                                       : NOT_LINKED;
}

static uint8_t link_value(const struct linker *linker, uint64_t bits) {
    linker->site->bits = bits;
    return QUICK_LDC_VALUE + (linker->opcode - BYTECODE_LDC);
}

static uint64_t unboxed_bits(const struct object *box) {
    union value value = {.bits = 0};
    enum type type = box_read(box, &value);
    if (type == TYPE_BOOLEAN)
        return value.z;
    value_widen(&value, type, TYPE_INT);
    return type_table[type].slots == 2 ? value.bits : (uint32_t)value.bits;
}

MAY_THROW static struct object **constant_root(const struct linker *linker, enum constant_tag tag) {
    if (tag == CONSTANT_CLASS) {
        struct class *class = linked_class(linker, linker->index);
        return class ? class->mirror : NULL;
    }
    if (linker->self)
        return resolve_constant(linker->self, linker->pool, linker->index);
    return tag == CONSTANT_STRING ? pool_resolved(linker->pool, linker->index) : NULL;
}

MAY_COLLECT static uint8_t link_constant(const struct linker *linker) {
    enum constant_tag tag = pool_tag(linker->pool, linker->index);
    if (tag >= CONSTANT_INTEGER && tag <= CONSTANT_DOUBLE)
        return link_value(linker, pool_number_bits(linker->pool, linker->index));
    struct object **root = constant_root(linker, tag);
    if (!root)
        return NOT_LINKED;
    if (tag == CONSTANT_DYNAMIC &&
        type_from_letter(pool_member_descriptor(linker->pool, linker->index)->text[0]) != TYPE_REFERENCE)
        return link_value(linker, unboxed_bits(*root));
    fill(linker, low_address(root), 0);
    return QUICK_LDC_OBJECT + (linker->opcode - BYTECODE_LDC);
}

MAY_COLLECT static uint8_t link_class(struct linker *linker) {
    struct class *class = linked_class(linker, linker->index);
    if (class && linker->opcode == BYTECODE_ANEWARRAY)
        class = linker->self ? class_array_of(linker->self, class) : class->array_class;
    if (!class)
        return NOT_LINKED;
    if (linker->opcode == BYTECODE_NEW) {
        if (class->access & (ACC_ABSTRACT | ACC_INTERFACE) || class->kind >= CLASS_MIRROR) {
            TEXT(name);
            class_append_name(&name, class);
            return refuse(linker, KNOWN_INSTANTIATION_ERROR, &name);
        }
        if (!require_initialized(linker, class))
            return NOT_LINKED;
    }
    fill(linker, low_address(class), 0);
    static const uint8_t quick[] = {[BYTECODE_NEW] = QUICK_NEW,
                                    [BYTECODE_ANEWARRAY] = QUICK_ANEWARRAY,
                                    [BYTECODE_CHECKCAST] = QUICK_CHECKCAST,
                                    [BYTECODE_INSTANCEOF] = QUICK_INSTANCEOF};
    return quick[linker->opcode];
}

MAY_COLLECT static uint8_t link_any(struct linker *linker) {
    switch (linker->opcode) {
    case BYTECODE_LDC ... BYTECODE_LDC2_W:
        return link_constant(linker);
    case BYTECODE_GETSTATIC ... BYTECODE_PUTFIELD:
        return link_field(linker);
    case BYTECODE_INVOKEVIRTUAL ... BYTECODE_INVOKEINTERFACE:
        return link_call(linker);
    case BYTECODE_INVOKEDYNAMIC:
        return link_dynamic(linker);
    default:
        return link_class(linker);
    }
}

struct linked_site site_link(struct thread *self, struct body *body, uint32_t bci) {
    _Atomic uint8_t *opcode = (_Atomic uint8_t *)body->executable + bci;
    /* Acquire: pairs with the release below, so a quick opcode comes with its site. */
    uint8_t current = atomic_load_explicit(opcode, memory_order_acquire);
    if (current >= BYTECODE_COUNT)
        return (struct linked_site){.opcode = current};
    const uint8_t *bytes = body->code.bytes + bci;
    struct linker linker = {.self = self,
                            .body = body,
                            .pool = body->pool,
                            .caller = body->method->holder,
                            .opcode = current,
                            .index = current == BYTECODE_LDC ? bytes[1] : read_u2(bytes + 1),
                            .site = site_at(body, bci)};
    uint8_t quick = link_any(&linker);
    if (quick && !linker.initializing)
        atomic_store_explicit(opcode, quick, memory_order_release);
    return (struct linked_site){quick, linker.initializing};
}
