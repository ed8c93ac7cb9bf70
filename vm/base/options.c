/* The command line: one table of rules for the options that are not -XX: flags, and the checks across options. */
#include "merapi/base/options.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "merapi/base/log.h"
#include "vm/base/option_parser.h"
#include "vm/base/words.h"

#define SMALLEST_MAXIMUM_HEAP (2 * MB)
#define SMALLEST_INITIAL_HEAP MB
#define SMALLEST_STACK_KB 136
#define LARGEST_STACK GB

struct options options = {.finalization_enabled = true};

static struct property *find_property(const char *key) {
    for (size_t i = 0; i < options.properties.count; i++) {
        if (strcmp(options.properties.items[i].key, key) == 0)
            return &options.properties.items[i];
    }
    return NULL;
}

const char *options_get_property(const char *key) {
    const struct property *property = find_property(key);
    return property ? property->value : NULL;
}

void options_set_property(const char *key, const char *value) {
    char *copy = memory_copy_string(value); /* First, as the value may be the old one. */
    struct property *property = find_property(key);
    if (property) {
        memory_free(property->value);
        property->value = copy;
    } else {
        VECTOR_PUSH(&options.properties, (struct property){memory_copy_string(key), copy});
    }
}

/* Sets KEY.N for the next unused N. */
static void add_numbered_property(const char *key, const char *value) {
    AUTO_FREE char *prefix = memory_format("%s.", key);
    size_t count = 0;
    for (size_t i = 0; i < options.properties.count; i++)
        count += words_after_prefix(options.properties.items[i].key, prefix) != NULL;
    AUTO_FREE char *numbered = memory_format("%s%zu", prefix, count);
    options_set_property(numbered, value);
}

/* How closely a directive names a class: 0 for not at all, more for a longer package, most for the class itself. */
static size_t directive_closeness(const struct assertion_directive *directive, const char *class_name) {
    const char *rest = words_after_prefix(class_name, directive->name);
    if (!rest)
        return 0;
    if (!directive->is_package)
        return *rest == '\0' ? SIZE_MAX : 0;
    if (*directive->name == '\0')
        return strchr(class_name, '.') ? 0 : 1;
    return *rest == '.' ? rest - class_name : 0;
}

static char *copy_with_dots(const char *name, size_t length) {
    char *copy = memory_copy_substring(name, length);
    for (char *slash = copy; (slash = strchr(slash, '/'));)
        *slash = '.';
    return copy;
}

bool options_assertions_enabled(const char *class_name, bool is_system_class) {
    bool enabled = is_system_class ? options.system_assertions : options.user_assertions;
    AUTO_FREE char *name = copy_with_dots(class_name, strlen(class_name));
    size_t closest = 1;
    for (size_t i = 0; i < options.assertion_directives.count; i++) {
        size_t closeness = directive_closeness(&options.assertion_directives.items[i], name);
        if (closeness >= closest) { /* Of equally close directives, the last wins. */
            closest = closeness;
            enabled = options.assertion_directives.items[i].enabled;
        }
    }
    return enabled;
}

bool option_parser_fail(struct option_parser *parser, const char *format, ...) {
    if (parser->current)
        text_printf(&parser->error, "%s: ", parser->current->text);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&parser->error, format, arguments);
    va_end(arguments);
    return false;
}

bool option_parser_accept_inert(struct option_parser *parser) {
    text_printf(&parser->without_effect, " %s", parser->current->text);
    return true;
}

/* One option as a rule sees it. */
struct match {
    struct option_parser *parser;
    const char *value; /* What follows the rule's pattern. */
    const char *text;  /* The rule's own argument, of either type. */
    int number;
};

static bool accept(const struct match *match) {
    (void)match;
    return true;
}

static bool accept_inert(const struct match *match) {
    return option_parser_accept_inert(match->parser);
}

static bool refuse(const struct match *match) {
    return option_parser_fail(match->parser, "%s", match->text);
}

static bool apply_flag(const struct match *match) {
    return option_flags_apply(match->parser, match->text ? match->text : match->value);
}

enum { VERIFY_NONE, VERIFY_REMOTE, VERIFY_ALL };

static bool set_verification(const struct match *match) {
    const char *remote = match->number == VERIFY_NONE ? "-BytecodeVerificationRemote" : "+BytecodeVerificationRemote";
    const char *local = match->number == VERIFY_ALL ? "+BytecodeVerificationLocal" : "-BytecodeVerificationLocal";
    return option_flags_apply(match->parser, remote) && option_flags_apply(match->parser, local);
}

static bool parse_size(const struct match *match, uint64_t *size) {
    return words_parse_size(match->value, size) ||
           option_parser_fail(match->parser, "Invalid size '%s': give bytes, or a whole number with k, m, g or t",
                              match->value);
}

static bool set_number(struct option_parser *parser, const char *flag_name, size_t number) {
    AUTO_FREE char *setting = memory_format("%s=%zu", flag_name, number);
    return option_flags_apply(parser, setting);
}

/* The rule's text lists the flags that take the size. */
static bool set_sizes(const struct match *match) {
    uint64_t size;
    if (!parse_size(match, &size))
        return false;
    AUTO_FREE char *names = memory_copy_string(match->text);
    char *rest = names;
    for (const char *name; (name = strsep(&rest, " "));) {
        if (!set_number(match->parser, name, size))
            return false;
    }
    return true;
}

static bool set_stack_size(const struct match *match) {
    uint64_t size;
    if (!parse_size(match, &size))
        return false;
    if (size > LARGEST_STACK)
        return option_parser_fail(match->parser, "The thread stack size is too large. Specify at most 1g");
    return set_number(match->parser, "ThreadStackSize", align_up(size, KB) / KB);
}

static bool set_execution_mode(const struct match *match) {
    options.execution_mode = (enum execution_mode)match->number;
    return true;
}

static bool set_property(const struct match *match) {
    options_set_property(match->text, match->value);
    return true;
}

static bool add_property(const struct match *match) {
    add_numbered_property(match->text, match->value);
    return true;
}

static bool set_unsafe_access(const struct match *match) {
    if (!words_list_contains("allow warn debug deny", ' ', match->value))
        return option_parser_fail(match->parser, "The value must be allow, warn, debug or deny");
    return set_property(match);
}

static bool patch_module(const struct match *match) {
    const char *equals = strchr(match->value, '=');
    if (!equals)
        return option_parser_fail(match->parser, "Missing '=' after the module's name");
    char *module = memory_copy_substring(match->value, equals - match->value);
    VECTOR_PUSH(&options.patch_modules, (struct module_patch){module, memory_copy_string(equals + 1)});
    return add_property(match);
}

static bool append_boot_class_path(const struct match *match) {
    AUTO_FREE char *earlier = options.boot_class_path_append;
    options.boot_class_path_append = memory_format("%s%s%s", earlier ? earlier : "", earlier ? ":" : "", match->value);
    options_set_property("jdk.boot.class.path.append", options.boot_class_path_append);
    return true;
}

static bool set_user_assertions(const struct match *match) {
    options.user_assertions = match->number;
    return true;
}

static bool set_system_assertions(const struct match *match) {
    options.system_assertions = match->number;
    return true;
}

static bool add_assertion_directive(const struct match *match) {
    size_t length = strlen(match->value);
    bool is_package = length >= 3 && strcmp(match->value + length - 3, "...") == 0;
    char *name = copy_with_dots(match->value, is_package ? length - 3 : length);
    VECTOR_PUSH(&options.assertion_directives, (struct assertion_directive){name, is_package, match->number});
    return true;
}

static bool enable_preview(const struct match *match) {
    (void)match;
    options.enable_preview = true;
    return true;
}

static bool set_finalization(const struct match *match) {
    options.finalization_enabled = strcmp(match->value, "enabled") == 0;
    return options.finalization_enabled || strcmp(match->value, "disabled") == 0 ||
           option_parser_fail(match->parser, "The value must be enabled or disabled");
}

static bool configure_log(struct option_parser *parser, const char *specification) {
    TEXT(cause);
    return log_configure(specification, &cause) || option_parser_fail(parser, "%s", text_string(&cause));
}

static bool apply_log(const struct match *match) {
    return configure_log(match->parser, match->text ? match->text : match->value);
}

static bool set_gc_log(const struct match *match) {
    match->parser->gc_log_path = match->value;
    return true;
}

static bool print_log_help(const struct match *match) {
    (void)match;
    TEXT(help);
    log_append_help(&help);
    fputs(text_string(&help), stdout);
    exit(0);
}

static bool print_internal_version(const struct match *match) {
    (void)match;
    printf("Merapi %s for linux-amd64, built with gcc %s\n", MERAPI_VERSION, __VERSION__);
    exit(0);
}

static bool define_property(const struct match *match);

struct rule {
    const char *pattern; /* A final * stands for the value. */
    bool (*apply)(const struct match *match);
    const char *text;
    int number;
};

#define NO_AGENTS "Merapi cannot load agents yet"
#define ONLY_APPEND "The boot class path can only be extended, with -Xbootclasspath/a: or --patch-module"

/* The first rule that matches applies. */
static const struct rule rules[] = {
    {"-D*", .apply = define_property},
    {"-XX:*", .apply = apply_flag},
    {"-Xmx*", set_sizes, .text = "MaxHeapSize"},
    {"-Xms*", set_sizes, .text = "InitialHeapSize MinHeapSize"},
    {"-Xmn*", set_sizes, .text = "NewSize MaxNewSize"},
    {"-Xss*", .apply = set_stack_size},
    {"-Xrs", apply_flag, .text = "+ReduceSignalUsage"},
    {"-Xint", set_execution_mode, .number = EXECUTION_INTERPRETED},
    {"-Xmixed", set_execution_mode, .number = EXECUTION_MIXED},
    {"-Xcomp", set_execution_mode, .number = EXECUTION_COMPILED},
    {"--enable-preview", .apply = enable_preview},
    {"--finalization=*", .apply = set_finalization},
    {"-Xverify", set_verification, .number = VERIFY_ALL},
    {"-Xverify:all", set_verification, .number = VERIFY_ALL},
    {"-Xverify:remote", set_verification, .number = VERIFY_REMOTE},
    {"-Xverify:none", set_verification, .number = VERIFY_NONE},

    {"--module-path=*", set_property, .text = "jdk.module.path"},
    {"--upgrade-module-path=*", set_property, .text = "jdk.module.upgrade.path"},
    {"--limit-modules=*", set_property, .text = "jdk.module.limitmods"},
    {"--illegal-native-access=*", set_property, .text = "jdk.module.illegal.native.access"},
    {"--add-modules=*", add_property, .text = "jdk.module.addmods"},
    {"--add-exports=*", add_property, .text = "jdk.module.addexports"},
    {"--add-opens=*", add_property, .text = "jdk.module.addopens"},
    {"--add-reads=*", add_property, .text = "jdk.module.addreads"},
    {"--enable-native-access=*", add_property, .text = "jdk.module.enable.native.access"},
    {"--patch-module=*", patch_module, .text = "jdk.module.patch"},
    {"--sun-misc-unsafe-memory-access=*", set_unsafe_access, .text = "sun.misc.unsafe.memory.access"},
    {"-Xbootclasspath/a:*", .apply = append_boot_class_path},

    {"-ea", set_user_assertions, .number = true},
    {"-enableassertions", set_user_assertions, .number = true},
    {"-da", set_user_assertions, .number = false},
    {"-disableassertions", set_user_assertions, .number = false},
    {"-ea:*", add_assertion_directive, .number = true},
    {"-enableassertions:*", add_assertion_directive, .number = true},
    {"-da:*", add_assertion_directive, .number = false},
    {"-disableassertions:*", add_assertion_directive, .number = false},
    {"-esa", set_system_assertions, .number = true},
    {"-enablesystemassertions", set_system_assertions, .number = true},
    {"-dsa", set_system_assertions, .number = false},
    {"-disablesystemassertions", set_system_assertions, .number = false},

    {"-Xlog:help", .apply = print_log_help},
    {"-Xlog:async", .apply = accept_inert},
    {"-Xlog:async:*", .apply = accept_inert},
    {"-Xlog", .apply = apply_log},
    {"-Xlog:*", .apply = apply_log},
    {"-Xloggc:*", .apply = set_gc_log},
    {"-verbose", apply_log, .text = "class+load,class+unload"},
    {"-verbose:class", apply_log, .text = "class+load,class+unload"},
    {"-verbose:gc", apply_log, .text = "gc"},
    {"-verbosegc", apply_log, .text = "gc"},
    {"-verbose:module", apply_log, .text = "module+load"},
    {"-verbose:jni", apply_log, .text = "jni+resolve=debug"},
    {"-Xinternalversion", .apply = print_internal_version},

    /* These ask for what Merapi does anyway. */
    {"-server", .apply = accept},
    {"-Xbatch", .apply = accept},
    {"-Xshare:auto", .apply = accept},
    {"-Xshare:off", .apply = accept},

    {"-Xshare:on", .apply = accept_inert},
    {"-Xcheck:jni", .apply = accept_inert},
    {"-Xnoclassgc", .apply = accept_inert},
    {"-Xdebug", .apply = accept_inert},
    {"-Xnoagent", .apply = accept_inert},
    {"--illegal-access=*", .apply = accept_inert},

    {"-javaagent:*", refuse, .text = NO_AGENTS},
    {"-agentlib:*", refuse, .text = NO_AGENTS},
    {"-agentpath:*", refuse, .text = NO_AGENTS},
    {"-Xrun*", refuse, .text = NO_AGENTS},
    {"-Xshare:dump", refuse, .text = "Merapi cannot write a class data archive yet"},
    {"-Xbootclasspath:*", refuse, .text = ONLY_APPEND},
    {"-Xbootclasspath/p:*", refuse, .text = ONLY_APPEND},
};

/* Whether the property is one that a module option stands for. Only that option may set it. */
static bool is_reserved_property(const char *key) {
    if (!words_after_prefix(key, "jdk.module."))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(rules); i++) {
        const char *rest = rules[i].text ? words_after_prefix(key, rules[i].text) : NULL;
        if (rest && (*rest == '\0' || *rest == '.'))
            return true;
    }
    return false;
}

static bool define_property(const struct match *match) {
    const char *key_end = strchrnul(match->value, '=');
    AUTO_FREE char *key = memory_copy_substring(match->value, key_end - match->value);
    if (is_reserved_property(key))
        return accept_inert(match);
    options_set_property(key, *key_end ? key_end + 1 : "");
    return true;
}

/* What follows the pattern in the option, or NULL when it does not match. */
static const char *match_pattern(const char *pattern, const char *option) {
    size_t length = strcspn(pattern, "*");
    if (strncmp(option, pattern, length) != 0 || (pattern[length] != '*' && option[length] != '\0'))
        return NULL;
    return option + length;
}

static bool apply_option(struct option_parser *parser, const char *option) {
    for (const struct rule *rule = rules; rule < rules + ARRAY_LENGTH(rules); rule++) {
        const char *value = match_pattern(rule->pattern, option);
        if (value)
            return rule->apply(&(struct match){parser, value, rule->text, rule->number});
    }
    return parser->ignore_unrecognized || option_parser_fail(parser, "Unrecognized option");
}

/* The launcher makes these up; the user did not give them to the VM. */
static bool is_launcher_property(const char *option) {
    return words_after_prefix(option, "-Djava.class.path") || words_after_prefix(option, "-Dsun.java.command") ||
           words_after_prefix(option, "-Dsun.java.launcher");
}

static bool apply_all(struct option_parser *parser) {
    /* IgnoreUnrecognizedVMOptions also covers the options before it. */
    bool ignore = false;
    for (size_t i = 0; i < parser->given.count; i++) {
        if (strcmp(parser->given.items[i].text, "-XX:+IgnoreUnrecognizedVMOptions") == 0)
            ignore = true;
        else if (strcmp(parser->given.items[i].text, "-XX:-IgnoreUnrecognizedVMOptions") == 0)
            ignore = false;
    }
    parser->ignore_unrecognized |= ignore;

    for (size_t i = 0; i < parser->given.count; i++) {
        parser->current = &parser->given.items[i];
        if (!apply_option(parser, parser->current->text))
            return false;
        if (!is_launcher_property(parser->current->text))
            VECTOR_PUSH(&options.vm_arguments, memory_copy_string(parser->current->text));
    }
    parser->current = NULL;
    return true;
}

/* Sizes are checked when all options are read, since only the last of each counts. */
static bool check_sizes(struct option_parser *parser) {
    size_t start_size = MAX(flags.initial_heap_size, flags.min_heap_size);
    if (FLAG_IS_SET(max_heap_size) && flags.max_heap_size < SMALLEST_MAXIMUM_HEAP)
        return option_parser_fail(parser, "Too small maximum heap: -Xmx must be at least 2m");
    if (flags.initial_heap_size > 0 && flags.initial_heap_size < SMALLEST_INITIAL_HEAP)
        return option_parser_fail(parser, "Too small initial heap: -Xms must be at least 1m");
    if (FLAG_IS_SET(max_heap_size) && start_size > flags.max_heap_size)
        return option_parser_fail(parser, "The initial heap size (-Xms, %zuk) is above the maximum (-Xmx, %zuk)",
                                  start_size / KB, flags.max_heap_size / KB);
    if (FLAG_IS_SET(min_heap_free_ratio) && FLAG_IS_SET(max_heap_free_ratio) &&
        flags.min_heap_free_ratio > flags.max_heap_free_ratio)
        return option_parser_fail(parser, "MinHeapFreeRatio (%d) must not be above MaxHeapFreeRatio (%d)",
                                  flags.min_heap_free_ratio, flags.max_heap_free_ratio);
    if (FLAG_IS_SET(initial_tenuring_threshold) && flags.initial_tenuring_threshold > flags.max_tenuring_threshold)
        return option_parser_fail(parser, "InitialTenuringThreshold (%d) must not be above MaxTenuringThreshold (%d)",
                                  flags.initial_tenuring_threshold, flags.max_tenuring_threshold);
    if (flags.thread_stack_size == 0)
        FLAG_SET_ERGONOMIC(thread_stack_size, DEFAULT_THREAD_STACK_KB);
    if (flags.thread_stack_size < SMALLEST_STACK_KB)
        return option_parser_fail(parser, "The thread stack size (-Xss) is too small. Specify at least %dk",
                                  SMALLEST_STACK_KB);
    return true;
}

/* The GC logging flags from before -Xlog write to the -Xloggc file, or else to standard output. */
static bool configure_classic_gc_log(struct option_parser *parser) {
    if (!parser->gc_log_path && !flags.print_gc && !flags.print_gc_details && !flags.print_gc_time_stamps &&
        !flags.print_gc_date_stamps && !flags.print_tenuring_distribution && !flags.print_tlab)
        return true;
    TEXT(specification);
    text_append(&specification, flags.print_gc_details ? "gc*" : "gc");
    if (flags.print_tenuring_distribution)
        text_append(&specification, ",gc+age=trace");
    if (flags.print_tlab)
        text_append(&specification, ",gc+tlab=trace");
    if (parser->gc_log_path)
        text_printf(&specification, ":file=\"%s\"", parser->gc_log_path);
    else
        text_append(&specification, ":stdout");
    if (flags.print_gc_date_stamps)
        text_append(&specification, ":time,uptime,level,tags");
    return configure_log(parser, text_string(&specification));
}

static void pass_flag_as_property(const struct flag *flag, const char *key) {
    if (!flag_is_set(flag))
        return;
    TEXT(value);
    flag_append_value(&value, flag);
    options_set_property(key, text_string(&value));
}

static void derive_settings(void) {
    if (flags.tiered_stop_at_level == 0)
        options.execution_mode = EXECUTION_INTERPRETED;
    pass_flag_as_property(FLAG(max_direct_memory_size), "sun.nio.MaxDirectMemorySize");
    pass_flag_as_property(FLAG(auto_box_cache_max), "java.lang.Integer.IntegerCache.high");
    for (size_t i = 0; i < options.properties.count; i++) {
        if (words_after_prefix(options.properties.items[i].key, "com.sun.management")) {
            add_numbered_property("jdk.module.addmods", "jdk.management.agent");
            break;
        }
    }
}

/* A program may call JNI_CreateJavaVM again after a bad option. */
static void reset(void) {
    for (size_t i = 0; i < options.properties.count; i++) {
        memory_free(options.properties.items[i].key);
        memory_free(options.properties.items[i].value);
    }
    for (size_t i = 0; i < options.patch_modules.count; i++) {
        memory_free(options.patch_modules.items[i].module);
        memory_free(options.patch_modules.items[i].path);
    }
    for (size_t i = 0; i < options.vm_arguments.count; i++)
        memory_free(options.vm_arguments.items[i]);
    for (size_t i = 0; i < options.assertion_directives.count; i++)
        memory_free(options.assertion_directives.items[i].name);
    VECTOR_FREE(&options.properties);
    VECTOR_FREE(&options.patch_modules);
    VECTOR_FREE(&options.vm_arguments);
    VECTOR_FREE(&options.assertion_directives);
    memory_free(options.boot_class_path_append);
    options = (struct options){.finalization_enabled = true};
    flags_reset();
    log_reset();
}

static void parser_free(struct option_parser *parser) {
    for (size_t i = 0; i < parser->given.count; i++)
        memory_free(parser->given.items[i].text);
    VECTOR_FREE(&parser->given);
    text_free(&parser->without_effect);
    text_free(&parser->error);
}

bool options_parse(size_t count, const char *const *strings, bool ignore_unrecognized) {
    reset();
    CLEANUP(parser_free) struct option_parser parser = {.ignore_unrecognized = ignore_unrecognized};
    if (!option_sources_gather(&parser, count, strings) || !apply_all(&parser) || !check_sizes(&parser) ||
        !option_flags_choose_collector(&parser) || !configure_classic_gc_log(&parser)) {
        fprintf(stderr, "%s\n", text_string(&parser.error));
        return false;
    }
    derive_settings();
    if (parser.without_effect.length > 0)
        fprintf(stderr, "Merapi warning: these options have no effect:%s\n", text_string(&parser.without_effect));
    return true;
}
