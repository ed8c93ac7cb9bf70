/* The VM's command line. Parsing fills `flags`, configures logging, and leaves everything else in `options`.
 *
 * Sources, of which the last wins: the -XX:Flags file, JAVA_TOOL_OPTIONS, the arguments, _JAVA_OPTIONS. A
 * -XX:VMOptionsFile stands for the options in it. All strings are copied. */
#pragma once
#include "merapi/base/support.h"
#include "merapi/base/vector.h"

enum execution_mode { EXECUTION_MIXED, EXECUTION_INTERPRETED, EXECUTION_COMPILED };

struct property {
    char *key;
    char *value;
};

/* --patch-module=module=path */
struct module_patch {
    char *module;
    char *path; /* Entries separated by colons. */
};

/* -ea:name or -da:name. A package comes without its "...", so the unnamed package is "". Names have dots. */
struct assertion_directive {
    char *name;
    bool is_package;
    bool enabled;
};

struct options {
    VECTOR(struct property) properties; /* Each key once, in the order of first mention. */
    VECTOR(char *) vm_arguments;        /* As RuntimeMXBean.getInputArguments shows them. */
    enum execution_mode execution_mode;
    char *boot_class_path_append; /* Entries separated by colons, or NULL. */
    VECTOR(struct module_patch) patch_modules;
    VECTOR(struct assertion_directive) assertion_directives; /* In command-line order. */
    bool user_assertions;                                    /* The last plain -ea or -da. */
    bool system_assertions;                                  /* The last -esa or -dsa. */
    bool enable_preview;
    bool finalization_enabled;
};

extern struct options options;

/* Starts from the defaults each time. On a bad option it prints the cause on standard error and returns false.
 * The JNI hooks "vfprintf", "exit" and "abort" are passed over: they are the caller's to handle. Afterwards exactly
 * one collector's flag is true. The heap's sizes are left for the collector to choose. */
bool options_parse(size_t count, const char *const *strings, bool ignore_unrecognized);

const char *options_get_property(const char *key); /* NULL when there is none. */
void options_set_property(const char *key, const char *value);

/* Whether assertions are on for a class, named with slashes or dots, by the directives above. */
bool options_assertions_enabled(const char *class_name, bool is_system_class);
