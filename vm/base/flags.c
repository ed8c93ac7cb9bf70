/* The flags' storage, and printing them as HotSpot does, since tools parse that format. */
#include "merapi/base/flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "merapi/base/memory.h"

#define AS_DEFAULT(type, field, name, initial, ...) .field = (initial),
#define AS_ROW(type, field, name, initial, minimum, maximum, help) \
    {name, FLAG_TYPE_##type, &flags.field, minimum, maximum, help},

struct flags flags = {FOR_EACH_FLAG(AS_DEFAULT)};
const struct flag flag_table[FLAG_COUNT] = {FOR_EACH_FLAG(AS_ROW)};
static enum flag_origin origins[FLAG_COUNT];

static const char *const type_names[] = {
    [FLAG_TYPE_BOOL] = "bool",     [FLAG_TYPE_INT] = "int",      [FLAG_TYPE_SIZE] = "size_t",
    [FLAG_TYPE_DOUBLE] = "double", [FLAG_TYPE_STRING] = "ccstr",
};

static const char *const origin_names[] = {
    [FLAG_ORIGIN_DEFAULT] = "default",         [FLAG_ORIGIN_COMMAND_LINE] = "command line",
    [FLAG_ORIGIN_ENVIRONMENT] = "environment", [FLAG_ORIGIN_CONFIG_FILE] = "config file",
    [FLAG_ORIGIN_ERGONOMIC] = "ergonomic",     [FLAG_ORIGIN_MANAGEMENT] = "management",
};

void flags_reset(void) {
    for (const struct flag *flag = flag_table; flag < flag_table + FLAG_COUNT; flag++) {
        if (flag->type == FLAG_TYPE_STRING && flag_is_set(flag))
            memory_free(*(const char **)flag->value);
    }
    flags = (struct flags){FOR_EACH_FLAG(AS_DEFAULT)};
    memset(origins, 0, sizeof origins);
}

const struct flag *flag_find(const char *name) {
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        if (strcmp(flag_table[i].name, name) == 0)
            return &flag_table[i];
    }
    return NULL;
}

enum flag_origin flag_origin(const struct flag *flag) {
    return origins[flag - flag_table];
}

bool flag_is_set(const struct flag *flag) {
    return flag_origin(flag) != FLAG_ORIGIN_DEFAULT && flag_origin(flag) != FLAG_ORIGIN_ERGONOMIC;
}

void flag_note_origin(const struct flag *flag, enum flag_origin origin) {
    if (origin != FLAG_ORIGIN_ERGONOMIC || !flag_is_set(flag))
        origins[flag - flag_table] = origin;
}

void flag_append_value(struct text *text, const struct flag *flag) {
    switch (flag->type) {
    case FLAG_TYPE_BOOL:
        text_append(text, *(bool *)flag->value ? "true" : "false");
        break;
    case FLAG_TYPE_INT:
        text_printf(text, "%d", *(int *)flag->value);
        break;
    case FLAG_TYPE_SIZE:
        text_printf(text, "%zu", *(size_t *)flag->value);
        break;
    case FLAG_TYPE_DOUBLE:
        text_printf(text, "%f", *(double *)flag->value);
        break;
    case FLAG_TYPE_STRING:
        text_append(text, *(const char **)flag->value ? *(const char **)flag->value : "");
        break;
    }
}

static int compare_names(const void *first, const void *second) {
    return strcmp((*(const struct flag *const *)first)->name, (*(const struct flag *const *)second)->name);
}

static void append_in_name_order(struct text *text, void (*append)(struct text *text, const struct flag *flag)) {
    const struct flag *sorted[FLAG_COUNT];
    for (size_t i = 0; i < FLAG_COUNT; i++)
        sorted[i] = &flag_table[i];
    qsort(sorted, FLAG_COUNT, sizeof(const struct flag *), compare_names);
    for (size_t i = 0; i < FLAG_COUNT; i++)
        append(text, sorted[i]);
}

static void append_as_option(struct text *text, const struct flag *flag) {
    if (flag_origin(flag) == FLAG_ORIGIN_DEFAULT)
        return;
    if (flag->type == FLAG_TYPE_BOOL) {
        text_printf(text, "-XX:%c%s", *(bool *)flag->value ? '+' : '-', flag->name);
    } else {
        text_printf(text, "-XX:%s=", flag->name);
        flag_append_value(text, flag);
    }
    text_append_char(text, ' ');
}

static void append_as_row(struct text *text, const struct flag *flag) {
    TEXT(value);
    flag_append_value(&value, flag);
    text_printf(text, "%9s %-40s = %-30s %20s {%s}\n", type_names[flag->type], flag->name, text_string(&value),
                "{product}", origin_names[flag_origin(flag)]);
}

void flags_append_command_line(struct text *text) {
    append_in_name_order(text, append_as_option);
    text_append_char(text, '\n');
}

void flags_append_final(struct text *text) {
    text_append(text, "[Global flags]\n");
    append_in_name_order(text, append_as_row);
}

void flags_print_requested(void) {
    TEXT(output);
    if (flags.print_command_line_flags)
        flags_append_command_line(&output);
    if (flags.print_flags_final)
        flags_append_final(&output);
    fputs(text_string(&output), stdout);
    fflush(stdout);
}
