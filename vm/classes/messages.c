#include "vm/classes/messages.h"

#include <string.h>

#include "merapi/classes/objects.h"
#include "merapi/classes/resolution.h"
#include "vm/classes/loader.h"

static void append_dotted(struct text *out, const struct symbol *name) {
    for (uint32_t i = 0; i < name->length; i++)
        text_append_char(out, (char)(name->text[i] == '/' ? '.' : name->text[i]));
}

static const char *kind_name(const struct class *class) {
    if (class_is_interface(class))
        return "interface";
    return class->access & ACC_ABSTRACT ? "abstract class" : "class";
}

static void append_signature(struct text *out, const struct method *method) {
    descriptor_append_source_name(out, descriptor_result(method->descriptor->text));
    text_printf(out, " %s(", method->name->text);
    const char *first = method->descriptor->text + 1;
    for (const char *parameter = first; *parameter != ')'; parameter = descriptor_skip(parameter)) {
        text_append(out, parameter == first ? "" : ", ");
        descriptor_append_source_name(out, parameter);
    }
    text_append_char(out, ')');
}

static void append_module(struct text *out, const struct module *module) {
    struct object *object = module_object(module);
    if (module->name)
        text_printf(out, "module %s", module->name->text);
    else
        text_printf(out, "unnamed module @0x%x", object ? object_identity_hash(thread_current(), object) : 0);
}

/* The version of the JDK's own modules goes without saying. */
static bool shows_version(const struct module *module) {
    if (!module->version)
        return false;
    const char *location = module->location ? module->location->text : "";
    if (strncmp(location, "jrt:/java.", strlen("jrt:/java.")) == 0)
        return !loader_is_privileged(module->loader);
    return strncmp(location, "jrt:/jdk.", strlen("jrt:/jdk.")) != 0 || !loader_is_built_in(module->loader);
}

static void append_home(struct text *out, const struct module *module) {
    if (module->name)
        text_printf(out, "module %s", module->name->text);
    else
        text_append(out, "unnamed module");
    if (shows_version(module))
        text_printf(out, "@%s", module->version->text);
    text_append(out, " of loader ");
    loader_append_name(out, module->loader);
}

void class_append_place(struct text *out, const struct class *class) {
    class_append_name(out, class);
    text_append(out, " is in ");
    append_home(out, class_module(class));
}

void classes_append_places(struct text *out, const struct class *first, const struct class *second) {
    if (class_module(first) != class_module(second)) {
        class_append_place(out, first);
        text_append(out, "; ");
        class_append_place(out, second);
        return;
    }
    class_append_name(out, first);
    text_append(out, " and ");
    class_append_name(out, second);
    text_append(out, " are in ");
    append_home(out, class_module(first));
}

static void append_place_with_parent(struct text *out, const struct class *class) {
    class_append_place(out, class);
    if (loader_is_built_in(class->loader))
        return;
    text_append(out, ", parent loader ");
    loader_append_name(out, loader_of(KNOWN_LOAD(loader_object(class->loader), CLASS_LOADER_PARENT)));
}

static void append_argument(struct text *out, char directive, const void *argument) {
    switch (directive) {
    case 's':
        text_append(out, argument);
        break;
    case 'N':
        append_dotted(out, argument);
        break;
    case 'T':
        descriptor_append_source_name(out, ((const struct symbol *)argument)->text);
        break;
    case 'L':
        loader_append_name(out, argument);
        break;
    case 'M':
        method_append_name(out, argument);
        break;
    case 'S':
        append_signature(out, argument);
        break;
    case 'C':
        class_append_name(out, argument);
        break;
    case 'K':
        text_append(out, kind_name(argument));
        break;
    case 'W':
        append_place_with_parent(out, argument);
        break;
    case 'U':
        append_module(out, argument);
        break;
    default:
        UNREACHABLE();
    }
}

static void append_formatted(struct text *out, const char *format, va_list arguments) {
    for (; *format; format++) {
        if (*format != '%') {
            text_append_char(out, *format);
            continue;
        }
        const void *argument = va_arg(arguments, const void *);
        if (*++format == 'P')
            classes_append_places(out, argument, va_arg(arguments, const void *));
        else
            append_argument(out, *format, argument);
    }
}

void message_append(struct text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(out, format, arguments);
    va_end(arguments);
}

void throw_message(struct thread *self, enum known_class class, const char *format, ...) {
    TEXT(message);
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&message, format, arguments);
    va_end(arguments);
    throw_new(self, class, "%s", text_string(&message));
}

void throwable_append_summary(struct text *out, const struct object *throwable) {
    class_append_name(out, object_class(throwable));
    struct object *message = KNOWN_LOAD(throwable, THROWABLE_DETAIL_MESSAGE);
    if (message) {
        text_append(out, ": ");
        string_append_utf8(out, message);
    }
}

void throw_missing_interface(struct thread *self, struct class *receiver, struct class *interface) {
    throw_message(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR, "Class %C does not implement the requested interface %C",
                  receiver, interface);
}

void throw_class_cast(struct thread *self, struct class *from, struct class *to) {
    throw_message(self, KNOWN_CLASS_CAST_EXCEPTION, "class %C cannot be cast to class %C (%P)", from, to, from, to);
}
