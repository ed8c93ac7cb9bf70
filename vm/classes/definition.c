/* Deriving a class from a class file (JVMS 5.3.5).
 *
 * A class ends in its vtable, so its size is known only late. Until then it is a draft on the stack, which nothing
 * points to. All checks that can fail are made on the draft. */
#include <inttypes.h>
#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/log.h"
#include "merapi/base/options.h"
#include "merapi/classfile/parser.h"
#include "vm/classes/access.h"
#include "vm/classes/boot_path.h"
#include "vm/classes/dispatch.h"
#include "vm/classes/field_layout.h"
#include "vm/classes/known_rows.h"
#include "vm/classes/loader.h"
#include "vm/classes/messages.h"
#include "vm/classes/mirror.h"
#include "vm/classes/supertypes.h"

#define IMAGE_PREFIX "jrt:/"

enum {
    METADATA_PER_FILE_BYTE = 2, /* A rough measure of what a class takes in Metaspace. */
    CODE_LENGTH_OFFSET = 4,
    TOLERATED_WASTE = 64 * KB,
};

struct derivation {
    struct class_definition definition; /* Its bytes are in the arena. */
    struct class_group *group;
    struct arena *arena;
    enum known_class known;
    bool is_from_image;
    struct parsed_class parsed;
};

static MAY_THROW bool parse(struct thread *self, struct derivation *job) {
    const struct class_definition *definition = &job->definition;
    struct parse_options parse_options = {
        .name = definition->name,
        .symbols = class_group_symbols(job->group),
        .spare_fields = known_added_fields(job->known, NULL),
        .is_trusted = job->is_from_image,
        .obeys_vm_annotations = definition->obeys_vm_annotations || loader_is_privileged(definition->loader),
        .is_hidden = definition->is_hidden,
        .allows_preview = options.enable_preview,
    };
    struct parse_error error = {0};
    if (class_file_parse(definition->bytes, definition->length, job->arena, &parse_options, &job->parsed, &error))
        return true;
    if (!known_classes[KNOWN_STRING]) /* Too early to throw. */
        exit_with_error("Could not load %s: %s", definition->name->text, text_string(&error.message));
    throw_new(self, error.class, "%s", text_string(&error.message));
    text_free(&error.message);
    return false;
}

static MAY_THROW bool check_package_name(struct thread *self, struct loader *loader, const struct symbol *class_name) {
    if (loader_is_privileged(loader) || !name_is_reserved_for_platform(class_name->text) ||
        !strchr(class_name->text, '/'))
        return true;
    size_t length = (size_t)(strrchr(class_name->text, '/') - class_name->text);
    throw_message(self, KNOWN_SECURITY_EXCEPTION,
                  "Class loader (instance of): %L tried to load prohibited package name: %N", loader,
                  symbol_intern(class_name->text, length));
    return false;
}

static void start_draft(struct class *draft, struct class_record *record, const struct derivation *job) {
    const struct parsed_class *parsed = &job->parsed;
    struct loader *loader = job->definition.loader;
    *record = (struct class_record){.group = job->group, .is_from_image = job->is_from_image};
    *draft = (struct class){
        .is_hidden = job->definition.is_hidden,
        .loader = loader,
        .name = parsed->name,
        .fields = parsed->fields,
        .methods = parsed->methods,
        .pool = parsed->pool,
        .attributes = parsed->attributes,
        .source_file = parsed->source_file,
        .arena = job->arena,
        .package = package_for_class(loader, parsed->name),
        .record = record,
        .interface_count = parsed->interface_count,
        .field_count = parsed->field_count,
        .method_count = parsed->method_count,
        .access = parsed->access,
        .major_version = parsed->major_version,
        .minor_version = parsed->minor_version,
    };
    class_index_methods(draft);
    if (job->known != KNOWN_CLASS_COUNT)
        draft->added_field_count = known_added_fields(job->known, parsed->fields + parsed->field_count);
    if (parsed->interface_count > 0)
        draft->interfaces = arena_allocate(job->arena, parsed->interface_count * sizeof(struct class *));
}

static MAY_THROW bool load_each_super(struct thread *self, struct class *draft, const struct parsed_class *parsed) {
    for (uint32_t i = 0; i < parsed->interface_count; i++) {
        draft->interfaces[i] = class_load(self, draft->loader, parsed_interface_name(parsed, i));
        if (!draft->interfaces[i])
            return false;
    }
    if (!parsed->super_name)
        return true;
    draft->super = class_load(self, draft->loader, parsed->super_name);
    return draft->super != NULL;
}

static MAY_THROW bool load_supers(struct thread *self, struct class *draft, const struct parsed_class *parsed) {
    if (draft->is_hidden) /* Nothing can name it, so it is in no cycle. */
        return load_each_super(self, draft, parsed);
    struct load_in_progress load = {.step = STEP_LOAD_SUPERS, .loader = draft->loader, .name = draft->name};
    if (!load_begin(self, &load))
        return false;
    bool is_loaded = load_each_super(self, draft, parsed);
    load_end(self);
    return is_loaded;
}

static void adopt_members(struct class *class) {
    class->pool->holder = class;
    for (int i = 0; i < class->field_count + class->added_field_count; i++)
        class->fields[i].holder = class;
    for (int i = 0; i < class->method_count; i++) {
        class->methods[i].holder = class;
        atomic_init(&class->methods[i].entry, method_first_entry);
    }
}

static void set_resolved(const struct class *class, uint16_t index, const struct class *value) {
    atomic_init(&class->pool->resolved[index], (uint32_t)(uintptr_t)value);
}

/* A hidden class can refer to itself in no other way. */
static void resolve_own_names(const struct class *class, const struct parsed_class *parsed) {
    if (class->super)
        set_resolved(class, parsed->super_index, class->super);
    for (uint32_t i = 0; i < class->interface_count; i++)
        set_resolved(class, parsed_interface_index(parsed, i), class->interfaces[i]);
    set_resolved(class, parsed->this_index, class);
}

static enum reference_strength strength_of(const struct class *class, enum known_class known) {
    switch (known) {
    case KNOWN_SOFT_REFERENCE:
        return STRENGTH_SOFT;
    case KNOWN_WEAK_REFERENCE:
        return STRENGTH_WEAK;
    case KNOWN_FINAL_REFERENCE:
        return STRENGTH_FINAL;
    case KNOWN_PHANTOM_REFERENCE:
        return STRENGTH_PHANTOM;
    default:
        return class->super ? class->super->strength : STRENGTH_STRONG;
    }
}

/* A finalize method of one instruction only returns, and so switches finalization off. */
static bool needs_finalizing(const struct class *class) {
    if (!options.finalization_enabled || class_is_interface(class))
        return false;
    const struct method *method = class_find_method(class, SYMBOL(FINALIZE), SYMBOL(VOID_DESCRIPTOR));
    if (!method || method_is_static(method))
        return class->super && class->super->has_finalizer;
    return method->access & (ACC_NATIVE | ACC_ABSTRACT) || read_u4(method->code + CODE_LENGTH_OFFSET) > 1;
}

static void set_traits(struct class *class, enum known_class known) {
    class->strength = strength_of(class, known);
    if (class->strength != STRENGTH_STRONG)
        class->kind = CLASS_REFERENCE;
    else
        class->kind = known == KNOWN_CLASS ? CLASS_MIRROR : CLASS_INSTANCE;
    if (known == KNOWN_CLASS)
        class->ties |= TIE_MIRROR;
    if (known == KNOWN_CLASS_LOADER || (class->super && class->super->ties & TIE_LOADER))
        class->ties |= TIE_LOADER;
    class->has_finalizer = needs_finalizing(class);
    class->is_cloneable = known_classes[KNOWN_CLONEABLE] && class_is_subtype(class, known_classes[KNOWN_CLONEABLE]);
}

static void hide(struct class *class, const struct class_definition *definition) {
    TEXT(name);
    const struct symbol *given = definition->name ? definition->name : class->name;
    text_printf(&name, "%s+0x%016" PRIxPTR, given->text, (uintptr_t) class);
    class->name = symbol_intern_for(class_group_symbols(class->record->group), name.bytes, name.length);
    class->nest_host = definition->nest_host ? definition->nest_host : class;
}

static struct class *build(const struct derivation *job, const struct class *draft, const method_list *vtable) {
    struct class *class = class_allocate(draft);
    for (uint32_t i = 0; i < class->vtable_length; i++)
        class->vtable[i] = vtable->items[i];
    if (class->is_hidden)
        hide(class, &job->definition);
    adopt_members(class);
    resolve_own_names(class, &job->parsed);
    supertypes_set_from_declaration(class);
    set_traits(class, job->known);
    layout_instance_fields(class, job->parsed.annotations & ANNOTATION_CONTENDED);
    return class;
}

/* The class is complete, and known to no one. */
static MAY_THROW struct class *derive(struct thread *self, struct derivation *job) {
    const struct class_definition *definition = &job->definition;
    if (!parse(self, job) || !check_package_name(self, definition->loader, job->parsed.name))
        return NULL;
    struct class draft;
    struct class_record record;
    start_draft(&draft, &record, job);
    if (!load_supers(self, &draft, &job->parsed) || !(job->is_from_image || check_supertypes(self, &draft)))
        return NULL;
    method_list vtable = {0};
    struct class *class = vtable_plan(self, &draft, &vtable) ? build(job, &draft, &vtable) : NULL;
    VECTOR_FREE(&vtable);
    if (!class || !known_classes[KNOWN_CLASS])
        return class;
    return mirror_create(self, class, definition->protection_domain, definition->class_data) ? class : NULL;
}

static void log_definition(const struct class *class, const char *source) {
    if (!log_enabled(LOG_CLASS_LOAD, LOG_LEVEL_INFO))
        return;
    TEXT(line);
    if (source)
        message_append(&line, "%C source: %s", class, source);
    else if (class->record->is_from_image)
        message_append(&line, "%C source: " IMAGE_PREFIX "%N", class, class_module(class)->name);
    else
        message_append(&line, "%C source: __JVM_DefineClass__", class);
    log_write(LOG_CLASS_LOAD, LOG_LEVEL_INFO, "%s", text_string(&line));
}

/* The result is an earlier class of the same name, if there is one. */
static MAY_THROW struct class *publish(struct thread *self, struct class *class, const char *source) {
    struct class *published = class;
    if (class->is_hidden) {
        LOCK_SCOPE(&loading_lock);
        class_enroll(self, class);
        class_group_depend_on(class->record->group, class->nest_host);
    } else {
        published = loader_record(self, class->loader, class);
    }
    if (published == class)
        log_definition(class, source);
    else
        mirror_discard(class);
    return published;
}

struct class *class_define_from_boot_path(struct thread *self, const struct symbol *name) {
    struct loader *boot = boot_loader();
    struct module *module = module_for_class(boot, name);
    struct boot_class_file file;
    if (!boot_path_read(module, name, boot->group->arena, &file))
        return NULL;
    const char *source = file.path ? file.path->text : NULL;
    struct derivation job = {
        .definition = {.loader = boot, .name = name, .bytes = file.bytes, .length = file.length},
        .group = boot->group,
        .arena = boot->group->arena,
        .known = known_class_named(name),
        .is_from_image = !file.path,
    };
    struct class *class = derive(self, &job);
    if (!class)
        return NULL;
    atomic_store_explicit(&class->package->boot_source, file.path ? file.path : module->name, memory_order_relaxed);
    return publish(self, class, source);
}

static void throw_duplicate(struct thread *self, const struct loader *loader, const struct class *earlier) {
    throw_message(self, KNOWN_LINKAGE_ERROR, "loader %L attempted duplicate %K definition for %C. (%W)", loader,
                  earlier, earlier, earlier);
}

/* The built-in loaders read the rest of the module image themselves. */
static bool comes_from_image(const struct class_definition *definition) {
    return loader_is_built_in(definition->loader) && definition->source &&
           strncmp(definition->source, IMAGE_PREFIX, strlen(IMAGE_PREFIX)) == 0;
}

/* Throws if the class is not the first of its name. */
static MAY_THROW struct class *define_in(struct thread *self, const struct class_definition *definition,
                                         struct class_group *group, struct arena *arena) {
    struct derivation job = {.definition = *definition,
                             .group = group,
                             .arena = arena,
                             .known = KNOWN_CLASS_COUNT,
                             .is_from_image = comes_from_image(definition)};
    job.definition.bytes = arena_copy(arena, definition->bytes, definition->length);
    struct class *class = derive(self, &job);
    struct class *published = class ? publish(self, class, definition->source) : NULL;
    if (!published || published == class)
        return published;
    throw_duplicate(self, definition->loader, published);
    return NULL;
}

/* If it fails, the group is left for the next marking to find dead. */
static MAY_THROW struct class *define_in_own_group(struct thread *self, const struct class_definition *definition) {
    struct class_group *group = class_group_create(true);
    group->roots.is_pinned = true;
    struct class *class = define_in(self, definition, group, group->arena);
    group->roots.is_pinned = false;
    return class;
}

/* A shared arena packs classes best, but cannot take a failed one back. So once a loader has wasted enough, each of
 * its classes gets an arena of its own. */
static MAY_THROW struct class *define_in_loader(struct thread *self, const struct class_definition *definition) {
    struct loader *loader = definition->loader;
    bool is_apart = loader->wasted_bytes > TOLERATED_WASTE;
    struct arena *arena = is_apart ? arena_create() : loader->group->arena;
    struct class *class = define_in(self, definition, loader->group, arena);
    if (!class)
        loader->wasted_bytes += definition->length + sizeof(struct class);
    if (is_apart && class)
        class_group_adopt_arena(loader->group, arena);
    else if (is_apart)
        class_arena_abandon(arena);
    return class;
}

struct class *class_define(struct thread *self, const struct class_definition *definition) {
    if (!heap_make_metaspace_room(self, definition->length * METADATA_PER_FILE_BYTE)) {
        throw_out_of_memory(self, "Metaspace");
        return NULL;
    }
    if (definition->is_hidden)
        return definition->is_strong ? define_in_loader(self, definition) : define_in_own_group(self, definition);
    struct loader *loader = definition->loader;
    LOADER_GUARD(guard, self, loader);
    /* Looking first spares a repeated attempt the work. */
    struct class *earlier = definition->name ? rcu_table_get(&loader->dictionary, definition->name) : NULL;
    if (!earlier)
        return define_in_loader(self, definition);
    throw_duplicate(self, loader, earlier);
    return NULL;
}
