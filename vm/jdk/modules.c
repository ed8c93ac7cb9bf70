/* java.lang.Module tells the VM of each module, and of each change to what it reads and exports. */
#include "merapi/base/log.h"
#include "merapi/base/memory.h"
#include "merapi/base/text.h"
#include "vm/classes/loader.h"
#include "vm/jdk/entry.h"

static const struct symbol *optional_symbol(jstring string) {
    return string ? string_to_symbol(NULL, jni_object(string)) : NULL;
}

EXPORTED void JVM_DefineModule(JNIEnv *env, jobject module, jboolean is_open, jstring version, jstring location,
                               jobjectArray packages) {
    VM_ENTRY(env);
    int32_t count = packages ? array_length(jni_object(packages)) : 0;
    AUTO_FREE const struct symbol **names = memory_allocate((size_t)count * sizeof(struct symbol *));
    TEXT(name);
    for (int32_t i = 0; i < count; i++) {
        text_truncate(&name, 0);
        string_append_internal_name(&name, array_load(jni_object(packages), i));
        names[i] = symbol_intern(text_string(&name), name.length);
    }
    struct module_definition definition = {.object = jni_handle(module),
                                           .version = optional_symbol(version),
                                           .location = optional_symbol(location),
                                           .packages = names,
                                           .package_count = (size_t)count,
                                           .is_open = is_open};
    if (module_define(self, &definition))
        log_info(LOG_MODULE_LOAD, "%s location: %s", module_of(jni_object(module))->name->text,
                 definition.location ? definition.location->text : "none");
}

EXPORTED void JVM_SetBootLoaderUnnamedModule(JNIEnv *env, jobject module) {
    VM_ENTRY(env);
    module_set_boot_unnamed(self, jni_object(module));
}

static MAY_THROW struct module *defined_module(struct thread *self, jobject module, const char *role) {
    struct module *found = module ? module_of(jni_object(module)) : NULL;
    if (!found)
        throw_new(self, module ? KNOWN_ILLEGAL_ARGUMENT_EXCEPTION : KNOWN_NULL_POINTER_EXCEPTION, "%s is %s", role,
                  module ? "invalid" : "null");
    return found;
}

/* A null `to` stands for every unnamed module. */
EXPORTED void JVM_AddReadsModule(JNIEnv *env, jobject from, jobject to) {
    VM_ENTRY(env);
    struct module *module = defined_module(self, from, "from_module");
    struct module *other = module && to ? defined_module(self, to, "to_module") : NULL;
    if (other)
        module_add_reads(module, other);
    else if (module && !to)
        module->reads_all_unnamed = true;
}

/* NULL with no exception if the module is unnamed, and so exports everything already. */
static MAY_THROW struct package *package_to_export(struct thread *self, jobject from, jstring name) {
    struct module *module = defined_module(self, from, "from_module");
    if (!module || !module->name)
        return NULL;
    struct package *package = package_named_by(module->loader, jni_object(name));
    if (package && package->module == module)
        return package;
    throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "Package %s not found in from_module %s",
              string_to_symbol(NULL, jni_object(name))->text, module->name->text);
    return NULL;
}

EXPORTED void JVM_AddModuleExports(JNIEnv *env, jobject from, jstring name, jobject to) {
    VM_ENTRY(env);
    struct package *package = package_to_export(self, from, name);
    struct module *module = package ? defined_module(self, to, "to_module") : NULL;
    if (module)
        package_add_export(package, module);
}

EXPORTED void JVM_AddModuleExportsToAll(JNIEnv *env, jobject from, jstring name) {
    VM_ENTRY(env);
    struct package *package = package_to_export(self, from, name);
    if (package)
        package->is_exported_to_all = true;
}

EXPORTED void JVM_AddModuleExportsToAllUnnamed(JNIEnv *env, jobject from, jstring name) {
    VM_ENTRY(env);
    struct package *package = package_to_export(self, from, name);
    if (package)
        package->is_exported_to_all_unnamed = true;
}
