/* The -XX: options. A name is a row of the flag table, a collector that Merapi lacks, or an inert flag of HotSpot's.
 * All three kinds get the same checks of form, and all are candidates when a name is misspelt. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "vm/base/inert_flags.h"
#include "vm/base/option_parser.h"
#include "vm/base/words.h"

#define COLLECTORS "-XX:+UseG1GC (the default), -XX:+UseConcMarkSweepGC, -XX:+UseParallelGC and -XX:+UseSerialGC"

static const char *const absent_collectors[] = {"UseZGC", "UseShenandoahGC", "UseEpsilonGC"};

/* "+Name", "-Name" or "Name=value", taken apart. */
struct setting {
    char sign; /* NUL when there is none. */
    const char *name;
    const char *value; /* NULL when there is none. */
};

/* The permanent generation of Java 7 became Metaspace. */
static const struct {
    const char *former;
    const char *present;
} renamed_sizes[] = {{"PermSize", "MetaspaceSize"}, {"MaxPermSize", "MaxMetaspaceSize"}};

/* A search of all known names for the one that is nearest to a given name. */
struct name_search {
    const char *wanted;
    size_t tolerance; /* The edit distance that still counts. */
    bool exact;
    const char *found;
    size_t found_length;
    enum flag_type found_type;
};

static void consider_name(const char *name, size_t length, enum flag_type type, void *context) {
    struct name_search *search = context;
    size_t wanted_length = strlen(search->wanted);
    if (MAX(length, wanted_length) - MIN(length, wanted_length) > search->tolerance)
        return;
    if (search->exact) {
        if (search->found || memcmp(name, search->wanted, length) != 0)
            return;
    } else {
        size_t distance = words_distance(search->wanted, wanted_length, name, length);
        if (distance > search->tolerance || (search->found && distance == search->tolerance))
            return;
        search->tolerance = distance;
    }
    search->found = name;
    search->found_length = length;
    search->found_type = type;
}

/* Of equally near names, one that has an effect wins. */
static void search_names(struct name_search *search) {
    for (size_t i = 0; i < FLAG_COUNT; i++)
        consider_name(flag_table[i].name, strlen(flag_table[i].name), flag_table[i].type, search);
    for (size_t i = 0; i < ARRAY_LENGTH(absent_collectors); i++)
        consider_name(absent_collectors[i], strlen(absent_collectors[i]), FLAG_TYPE_BOOL, search);
    for (size_t i = 0; i < ARRAY_LENGTH(renamed_sizes); i++)
        consider_name(renamed_sizes[i].former, strlen(renamed_sizes[i].former), FLAG_TYPE_SIZE, search);
    inert_flags_visit(consider_name, search);
}

/* How the setting should have been written, given the flag that was found for it. */
static char *right_form(const struct setting *setting, const struct name_search *search) {
    int length = (int)search->found_length;
    if (search->found_type != FLAG_TYPE_BOOL)
        return memory_format("-XX:%.*s=%s", length, search->found, setting->value ? setting->value : "<value>");
    bool off = setting->value ? words_list_contains("false 0", ' ', setting->value) : setting->sign == '-';
    return memory_format("-XX:%c%.*s", off ? '-' : '+', length, search->found);
}

static bool refuse_unknown(struct option_parser *parser, const struct setting *setting) {
    struct name_search search = {.wanted = setting->name, .tolerance = strlen(setting->name) / 4};
    search_names(&search);
    if (!search.found)
        return option_parser_fail(parser, "Unrecognized VM option '%s'", setting->name);
    AUTO_FREE char *form = right_form(setting, &search);
    return option_parser_fail(parser, "Unrecognized VM option '%s'. Did you mean '%s'?", setting->name, form);
}

/* A long double holds every 64-bit integer, of either sign, exactly; so one type serves all ranges. */
static bool parse_number(const char *string, enum flag_type type, long double *number) {
    if (type == FLAG_TYPE_DOUBLE) {
        char *end;
        *number = strtod(string, &end);
        return end != string && *end == '\0' && isfinite(*number);
    }
    bool negative = string[0] == '-';
    uint64_t magnitude;
    if (!words_parse_size(string + negative, &magnitude))
        return false;
    *number = negative ? -(long double)magnitude : (long double)magnitude;
    return true;
}

static void store(const struct flag *flag, long double number, const char *string) {
    switch (flag->type) {
    case FLAG_TYPE_BOOL:
        *(bool *)flag->value = number != 0;
        break;
    case FLAG_TYPE_INT:
        *(int *)flag->value = (int)number;
        break;
    case FLAG_TYPE_SIZE:
        *(size_t *)flag->value = (size_t)number;
        break;
    case FLAG_TYPE_DOUBLE:
        *(double *)flag->value = (double)number;
        break;
    case FLAG_TYPE_STRING:
        if (flag_is_set(flag))
            memory_free(*(const char **)flag->value);
        *(const char **)flag->value = *string ? memory_copy_string(string) : NULL;
        break;
    }
}

static bool set_flag(struct option_parser *parser, const struct flag *flag, long double number, const char *string) {
    if (number < flag->minimum || number > flag->maximum) {
        if ((uint64_t)flag->minimum == flag->maximum) /* The row states a fact. */
            return option_parser_accept_inert(parser);
        return option_parser_fail(parser, "%s must be from %" PRId64 " to %" PRIu64, flag->name, flag->minimum,
                                  flag->maximum);
    }
    store(flag, number, string);
    flag_note_origin(flag, parser->current->origin);
    return true;
}

/* A later option can turn the collector off again, so the refusal waits until all are read. */
static bool note_absent_collector(struct option_parser *parser, const struct setting *setting) {
    for (size_t i = 0; i < ARRAY_LENGTH(absent_collectors); i++) {
        if (strcmp(setting->name, absent_collectors[i]) == 0) {
            parser->absent_collectors &= ~(1U << i);
            parser->absent_collectors |= (unsigned)(setting->sign == '+') << i;
            return true;
        }
    }
    return false;
}

static bool apply_setting(struct option_parser *parser, const struct setting *setting) {
    struct name_search search = {.wanted = setting->name, .exact = true};
    search_names(&search);
    if (!search.found)
        return parser->ignore_unrecognized || refuse_unknown(parser, setting);

    enum flag_type type = search.found_type;
    bool is_switch = type == FLAG_TYPE_BOOL;
    if ((setting->sign != '\0') != is_switch || (setting->value == NULL) != is_switch) {
        AUTO_FREE char *form = right_form(setting, &search);
        return option_parser_fail(parser, "%s %s. Did you mean '%s'?", setting->name,
                                  is_switch ? "takes + or - and no value" : "takes a value and no + or -", form);
    }

    long double number = setting->sign == '+';
    if (!is_switch && type != FLAG_TYPE_STRING && !parse_number(setting->value, type, &number))
        return option_parser_fail(
            parser, "%s takes %s, not '%s'", setting->name,
            type == FLAG_TYPE_DOUBLE ? "a number" : "a whole number (with k, m, g or t if wanted)", setting->value);

    const struct flag *flag = flag_find(setting->name);
    if (flag)
        return set_flag(parser, flag, number, setting->value);
    return note_absent_collector(parser, setting) || option_parser_accept_inert(parser);
}

static const char *present_name(const char *name) {
    for (size_t i = 0; i < ARRAY_LENGTH(renamed_sizes); i++) {
        if (strcmp(name, renamed_sizes[i].former) == 0)
            return renamed_sizes[i].present;
    }
    return name;
}

bool option_flags_apply(struct option_parser *parser, const char *text) {
    struct setting setting = {0};
    if (*text == '+' || *text == '-')
        setting.sign = *text++;
    const char *name_end = strchrnul(text, '=');
    AUTO_FREE char *name = memory_copy_substring(text, name_end - text);
    setting.name = present_name(name);
    setting.value = *name_end ? name_end + 1 : NULL;
    return apply_setting(parser, &setting);
}

bool option_flags_choose_collector(struct option_parser *parser) {
    if (parser->absent_collectors)
        return option_parser_fail(parser, "Merapi does not have the collector -XX:+%s. Its collectors are " COLLECTORS,
                                  absent_collectors[__builtin_ctz(parser->absent_collectors)]);
    if (FLAG_IS_SET(use_parallel_old_gc) && flags.use_parallel_old_gc && !FLAG_IS_SET(use_parallel_gc))
        FLAG_SET_ERGONOMIC(use_parallel_gc, true);
    if (flags.use_par_new_gc && (flags.use_parallel_gc || flags.use_g1_gc))
        return option_parser_fail(parser, "-XX:+UseParNewGC goes alone, or with -XX:+UseConcMarkSweepGC or "
                                          "-XX:+UseSerialGC. Choose one collector");
    if (flags.use_conc_mark_sweep_gc && !FLAG_IS_SET(use_par_new_gc))
        FLAG_SET_ERGONOMIC(use_par_new_gc, true);
    int chosen = flags.use_serial_gc + flags.use_parallel_gc + flags.use_g1_gc + flags.use_conc_mark_sweep_gc;
    if (chosen > 1)
        return option_parser_fail(parser, "Choose one collector, not several of " COLLECTORS);
    if (chosen == 1 || flags.use_par_new_gc)
        return true;
    if (!FLAG_IS_SET(use_g1_gc))
        FLAG_SET_ERGONOMIC(use_g1_gc, true);
    else if (!FLAG_IS_SET(use_serial_gc))
        FLAG_SET_ERGONOMIC(use_serial_gc, true);
    else if (!FLAG_IS_SET(use_parallel_gc))
        FLAG_SET_ERGONOMIC(use_parallel_gc, true);
    else
        return option_parser_fail(parser, "Every collector is turned off. The collectors are " COLLECTORS);
    return true;
}
