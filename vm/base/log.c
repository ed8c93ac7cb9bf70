/* The list of log outputs, and -Xlog's syntax: SELECTIONS:OUTPUT:DECORATORS:OUTPUT-OPTIONS, each part optional.
 * A specification is parsed whole before any of it applies, so a bad one changes nothing. */
#include "merapi/base/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "merapi/base/memory.h"
#include "vm/base/log_output.h"
#include "vm/base/words.h"

#define UNSELECTED UINT8_MAX
#define MOST_ARCHIVES 1000

#define AS_TAGS(name, tags) tags,
static const char *const set_tags[] = {FOR_EACH_LOG_SET(AS_TAGS)};
static const char *const level_names[] = {"trace", "debug", "info", "warning", "error", "off"};

#define AS_FORMS(name, long_form, short_form) {long_form, short_form},
static const char *const decorator_forms[][2] = {FOR_EACH_LOG_DECORATOR(AS_FORMS)};

/* Every tag that HotSpot 25 accepts, so that its launch scripts start. */
static const char known_tags[] =
    "add age alloc annotation aot arguments array attach barrier blocks bot breakpoint bytecode cause cds census "
    "class classhisto cleanup codecache compaction compilation condy constantpool constraints container continuations "
    "coops cpu cset data datacreation dcmd decoder defaultmethods deoptimization dependencies director dump dynamic "
    "ergo event exceptions exit fastlock finalizer fingerprint free freelist gc handshake hashtables heap heapdump "
    "humongous ihop iklass indy init inlinecache inlining install interpreter itables jfr jit jmethod jni jvmci jvmti "
    "lambda library link liveness load loader logging malloc map mark marking membername memops metadata metaspace "
    "methodcomparator methodhandles methodtrace mirror mmu module monitorinflation monitormismatch monitortable "
    "native nestmates nmethod nmt normalize numa objecttagging obsolete oldobject oom oopmap oops oopstorage os owner "
    "page pagesize parser patch path perf periodic phases plab placeholders preempt preorder preview promotion "
    "ptrqueue purge record redefine ref refine region reloc remset resolve safepoint sampling scavenge sealed setting "
    "smr stackbarrier stackmap stacktrace stackwalk start startup startuptime state stats streaming stringdedup "
    "stringtable stubs subclass survivor suspend sweep symboltable system table task thread throttle timer tlab "
    "tracking training trimnative unload unmap unshareable update valuebasedclasses verification verify vmmutex "
    "vmoperation vmthread vtables vtablestubs ";

#define EVERY_SET_AT(level) \
    { [0 ... LOG_SET_COUNT - 1] = (level) }
#define STREAM(stream_name, stream_descriptor, level, next_output)                       \
    {                                                                                    \
        .next = (next_output), .name = (stream_name), .descriptor = (stream_descriptor), \
        .thresholds = EVERY_SET_AT(level), .decorators = LOG_DEFAULT_DECORATORS          \
    }
#define INITIAL_STANDARD_ERROR STREAM("stderr", STDERR_FILENO, LOG_LEVEL_OFF, NULL)
#define INITIAL_STANDARD_OUTPUT STREAM("stdout", STDOUT_FILENO, LOG_LEVEL_WARNING, &standard_error)

/* Read without the mutex: a stale byte only costs or misses a message while the configuration changes. */
uint8_t log_thresholds[LOG_SET_COUNT] = EVERY_SET_AT(LOG_LEVEL_WARNING);

/* It has no rank, since no other lock is ever taken inside it. */
static pthread_mutex_t outputs_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct log_output standard_error = INITIAL_STANDARD_ERROR;
static struct log_output standard_output = INITIAL_STANDARD_OUTPUT; /* The head of the list; files come last. */

void log_write(enum log_set set, enum log_level level, const char *format, ...) {
    int saved_errno = errno;
    TEXT(text);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    struct log_message message = {.level = level_names[level], .tags = set_tags[set], .text = text_string(&text)};

    pthread_mutex_lock(&outputs_mutex);
    for (struct log_output *output = &standard_output; output; output = output->next) {
        if (level >= output->thresholds[set])
            log_output_write(output, &message);
    }
    pthread_mutex_unlock(&outputs_mutex);
    errno = saved_errno;
}

static void update_thresholds(void) {
    for (size_t set = 0; set < LOG_SET_COUNT; set++) {
        uint8_t lowest = LOG_LEVEL_OFF;
        for (const struct log_output *output = &standard_output; output; output = output->next)
            lowest = MIN(lowest, output->thresholds[set]);
        log_thresholds[set] = lowest;
    }
}

static void reset_outputs(enum log_level level) {
    pthread_mutex_lock(&outputs_mutex);
    while (standard_error.next) {
        struct log_output *file = standard_error.next;
        standard_error.next = file->next;
        log_output_close_file(file);
    }
    standard_error = (struct log_output)INITIAL_STANDARD_ERROR;
    standard_output = (struct log_output)INITIAL_STANDARD_OUTPUT;
    memset(standard_output.thresholds, level, sizeof standard_output.thresholds);
    update_thresholds();
    pthread_mutex_unlock(&outputs_mutex);
}

void log_reset(void) {
    reset_outputs(LOG_LEVEL_WARNING);
}

struct specification {
    uint8_t thresholds[LOG_SET_COUNT]; /* UNSELECTED leaves a set as it is. */
    const char *output;
    bool is_file;
    bool has_decorators;
    unsigned decorators;
    bool has_rotation;
    struct log_file_options rotation;
    bool folds_lines;
};

static bool fail(struct text *error, const char *problem, const char *word) {
    text_printf(error, "%s '%s' (-Xlog:help lists the choices)", problem, word);
    return false;
}

static bool parse_level(const char *name, uint8_t *level, struct text *error) {
    for (size_t i = 0; i < ARRAY_LENGTH(level_names); i++) {
        if (strcasecmp(name, level_names[i]) == 0) {
            *level = (uint8_t)i;
            return true;
        }
    }
    return fail(error, "Invalid log level", name);
}

static bool check_tags(const char *selected_tags, struct text *error) {
    AUTO_FREE char *tags = memory_copy_string(selected_tags);
    char *rest = tags;
    for (const char *tag; (tag = strsep(&rest, "+"));) {
        if (!words_list_contains(known_tags, ' ', tag))
            return fail(error, "Invalid log tag", tag);
    }
    return true;
}

static bool is_subset(const char *list, char separator, const char *other, char other_separator) {
    AUTO_FREE char *items = memory_copy_string(list);
    char *rest = items;
    for (const char *item; (item = strsep(&rest, (char[]){separator, '\0'}));) {
        if (!words_list_contains(other, other_separator, item))
            return false;
    }
    return true;
}

static void lower_case(char *word) {
    for (; *word; word++) {
        if (*word >= 'A' && *word <= 'Z')
            *word += 'a' - 'A';
    }
}

/* TAG[+TAG...][*][=LEVEL], or all[=LEVEL]. */
static bool parse_selection(char *selection, struct specification *specification, struct text *error) {
    char *tags = strsep(&selection, "=");
    uint8_t level = LOG_LEVEL_INFO;
    if (selection && !parse_level(selection, &level, error))
        return false;
    size_t length = strlen(tags);
    bool wildcard = length > 0 && tags[length - 1] == '*';
    tags[length - wildcard] = '\0';
    lower_case(tags);
    bool all = strcmp(tags, "all") == 0;
    if (!all && !check_tags(tags, error))
        return false;

    bool matched = false;
    for (size_t set = 0; set < LOG_SET_COUNT; set++) {
        if (all ||
            (is_subset(tags, '+', set_tags[set], ',') && (wildcard || is_subset(set_tags[set], ',', tags, '+')))) {
            specification->thresholds[set] = level;
            matched = true;
        }
    }
    if (!matched && level < LOG_LEVEL_WARNING)
        fprintf(stderr, "Merapi warning: nothing is logged under -Xlog:%s%s\n", tags, wildcard ? "*" : "");
    return true;
}

static bool parse_decorator(char *name, struct specification *specification, struct text *error) {
    specification->has_decorators = true;
    for (size_t i = 0; i < LOG_DECORATOR_COUNT; i++) {
        if (strcasecmp(name, decorator_forms[i][0]) == 0 || strcasecmp(name, decorator_forms[i][1]) == 0) {
            specification->decorators |= 1U << i;
            return true;
        }
    }
    return strcasecmp(name, "none") == 0 || fail(error, "Invalid log decorator", name);
}

static bool parse_output_option(char *option, struct specification *specification, struct text *error) {
    const char *count = words_after_prefix(option, "filecount=");
    const char *size = words_after_prefix(option, "filesize=");
    const char *fold = words_after_prefix(option, "foldmultilines=");
    specification->has_rotation |= count || size;
    bool valid = false;
    if (count) {
        valid =
            words_parse_size(count, &specification->rotation.count) && specification->rotation.count <= MOST_ARCHIVES;
    } else if (size) {
        valid = words_parse_size(size, &specification->rotation.size);
    } else if (fold) {
        specification->folds_lines = strcmp(fold, "true") == 0;
        valid = specification->folds_lines || strcmp(fold, "false") == 0;
    }
    return valid || fail(error, "Invalid log output option", option);
}

typedef bool (*item_parser)(char *item, struct specification *specification, struct text *error);

static bool parse_list(char *list, item_parser parse, struct specification *specification, struct text *error) {
    if (!list || *list == '\0')
        return true;
    for (char *item; (item = strsep(&list, ","));) {
        if (!parse(item, specification, error))
            return false;
    }
    return true;
}

/* Cuts the output off the front of `rest`. Quotes let a path hold colons. */
static bool parse_output(char **rest, struct specification *specification, struct text *error) {
    specification->output = standard_output.name;
    if (!*rest)
        return true;
    bool says_file = words_after_prefix(*rest, "file=") != NULL;
    *rest += says_file ? strlen("file=") : 0;
    bool quoted = **rest == '"';
    *rest += quoted;
    const char *name = strsep(rest, quoted ? "\"" : ":");
    if (quoted && (!*rest || *strsep(rest, ":") != '\0'))
        return fail(error, "Unmatched quote in the log output", name);

    specification->is_file = says_file || (*name && !words_list_contains("stdout stderr #0 #1", ' ', name));
    if (specification->is_file)
        specification->output = name;
    else if (words_list_contains("stderr #1", ' ', name))
        specification->output = standard_error.name;
    return true;
}

static bool parse_specification(char *rest, struct specification *specification, struct text *error) {
    char *selections = strsep(&rest, ":");
    memset(specification->thresholds, *selections ? UNSELECTED : LOG_LEVEL_INFO, sizeof specification->thresholds);
    if (!parse_list(selections, parse_selection, specification, error) || !parse_output(&rest, specification, error) ||
        !parse_list(strsep(&rest, ":"), parse_decorator, specification, error) ||
        !parse_list(rest, parse_output_option, specification, error))
        return false;
    if (specification->has_rotation && !specification->is_file)
        return fail(error, "filecount and filesize apply to a file, not to", specification->output);
    return true;
}

static struct log_output *find_or_open_output(const struct specification *specification, struct text *error) {
    struct log_output *output = &standard_output;
    while ((output->path != NULL) != specification->is_file || strcmp(output->name, specification->output) != 0) {
        if (!output->next)
            return output->next = log_output_open_file(specification->output, specification->rotation, error);
        output = output->next;
    }
    return output;
}

static void apply_specification(const struct specification *specification, struct log_output *output) {
    for (size_t set = 0; set < LOG_SET_COUNT; set++) {
        if (specification->thresholds[set] != UNSELECTED)
            output->thresholds[set] = specification->thresholds[set];
    }
    if (specification->has_decorators)
        output->decorators = specification->decorators;
    output->folds_lines |= specification->folds_lines;
    update_thresholds();
}

bool log_configure(const char *text, struct text *error) {
    if (strcmp(text, "disable") == 0) {
        reset_outputs(LOG_LEVEL_OFF);
        return true;
    }
    AUTO_FREE char *parts = memory_copy_string(text);
    struct specification specification = {.rotation = {.count = 5, .size = 20 * MB}};
    if (!parse_specification(parts, &specification, error))
        return false;

    pthread_mutex_lock(&outputs_mutex);
    struct log_output *output = find_or_open_output(&specification, error);
    if (output)
        apply_specification(&specification, output);
    pthread_mutex_unlock(&outputs_mutex);
    return output != NULL;
}

void log_append_help(struct text *text) {
    text_append(text, "Usage: -Xlog[:[SELECTIONS][:[OUTPUT][:[DECORATORS][:OPTIONS]]]], or -Xlog:disable\n\n"
                      "Selections: TAG[+TAG...][*][=LEVEL] or all[=LEVEL], separated by commas.\n"
                      "            With * a selection also takes the sets that have further tags.\n"
                      "Outputs:    stdout, stderr, file=PATH (%p is the process id, %t the time, %hn the host)\n"
                      "Options:    filecount=N (5; at most 1000), filesize=SIZE (20m), foldmultilines=true\n"
                      "Levels:    ");
    for (size_t i = 0; i < ARRAY_LENGTH(level_names); i++)
        text_printf(text, " %s", level_names[i]);
    text_append(text, "\nDecorators: none");
    for (size_t i = 0; i < LOG_DECORATOR_COUNT; i++)
        text_printf(text, " %s", decorator_forms[i][0]);
    text_append(text, "\nTag sets:\n");
    for (size_t set = 0; set < LOG_SET_COUNT; set++)
        text_printf(text, "    %s\n", set_tags[set]);
    text_append(text, "\nExample: -Xlog:gc*,safepoint:file=gc.log:utctime,level,tags:filecount=10,filesize=64m\n");
}
