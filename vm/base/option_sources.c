/* Gathers options from the environment, the arguments and options files into one list. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "vm/base/option_parser.h"
#include "vm/base/words.h"

#define WHITE_SPACE " \t\r\n\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A string of options separated by white space, in which quotes group and then vanish. */
struct source {
    const char *name;
    const char *prefix; /* Put before each option. */
    enum flag_origin origin;
    bool is_file; /* A file has # comments, and cannot name another file. */
};

static bool add_option(struct option_parser *parser, const struct source *source, const char *text);

static const char *skip_blanks(const struct source *source, const char *cursor) {
    cursor += strspn(cursor, WHITE_SPACE);
    while (source->is_file && *cursor == '#') {
        cursor = strchrnul(cursor, '\n');
        cursor += strspn(cursor, WHITE_SPACE);
    }
    return cursor;
}

/* Returns the end of the word, or NULL when a quote is left open. */
static const char *read_word(const char *cursor, struct text *word) {
    while (*cursor && !strchr(WHITE_SPACE, *cursor)) {
        if (*cursor != '"' && *cursor != '\'') {
            text_append_char(word, *cursor++);
            continue;
        }
        const char *closing = strchr(cursor + 1, *cursor);
        if (!closing)
            return NULL;
        text_append_bytes(word, cursor + 1, closing - cursor - 1);
        cursor = closing + 1;
    }
    return cursor;
}

static bool add_words(struct option_parser *parser, const struct source *source, const char *words) {
    for (words = skip_blanks(source, words); *words; words = skip_blanks(source, words)) {
        TEXT(option);
        text_append(&option, source->prefix);
        words = read_word(words, &option);
        if (!words)
            return option_parser_fail(parser, "Unmatched quote in %s", source->name);
        if (!add_option(parser, source, text_string(&option)))
            return false;
    }
    return true;
}

static bool add_file(struct option_parser *parser, const char *path, const char *prefix, enum flag_origin origin) {
    TEXT(content);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISCHR(status.st_mode)) /* /dev/null is empty, and /dev/zero would never end. */
        return true;
    if (!text_append_file(&content, path))
        return option_parser_fail(parser, "Could not read the options file '%s': %s", path, strerror(errno));
    if (strlen(content.bytes) != content.length)
        return option_parser_fail(parser, "The options file '%s' is not text in UTF-8: it has a NUL byte", path);
    const char *after_mark = words_after_prefix(content.bytes, BYTE_ORDER_MARK);
    struct source source = {.name = path, .prefix = prefix, .origin = origin, .is_file = true};
    return add_words(parser, &source, after_mark ? after_mark : content.bytes);
}

/* The settings of a -XX:Flags file go before all others, which override them. */
static bool add_flags_file(struct option_parser *parser, const char *path) {
    __auto_type later = parser->given;
    memset(&parser->given, 0, sizeof parser->given);
    bool added = add_file(parser, path, "-XX:", FLAG_ORIGIN_CONFIG_FILE);
    for (size_t i = 0; i < later.count; i++)
        VECTOR_PUSH(&parser->given, later.items[i]);
    VECTOR_FREE(&later);
    return added;
}

static bool add_option(struct option_parser *parser, const struct source *source, const char *text) {
    const char *options_path = words_after_prefix(text, "-XX:VMOptionsFile=");
    const char *flags_path = words_after_prefix(text, "-XX:Flags=");
    if ((options_path || flags_path) && source->is_file)
        return option_parser_fail(parser, "The options file '%s' may not name another: %s", source->name, text);
    if (options_path)
        return add_file(parser, options_path, "", source->origin);
    if (flags_path)
        return add_flags_file(parser, flags_path);
    VECTOR_PUSH(&parser->given, (struct given_option){memory_copy_string(text), source->origin});
    return true;
}

static bool add_variable(struct option_parser *parser, const char *name) {
    const char *value = secure_getenv(name);
    if (!value)
        return true;
    fprintf(stderr, "Picked up %s: %s\n", name, value);
    return add_words(parser, &(struct source){.name = name, .prefix = "", .origin = FLAG_ORIGIN_ENVIRONMENT}, value);
}

bool option_sources_gather(struct option_parser *parser, size_t count, const char *const *strings) {
    if (!add_variable(parser, "JAVA_TOOL_OPTIONS"))
        return false;
    const struct source arguments = {.origin = FLAG_ORIGIN_COMMAND_LINE};
    for (size_t i = 0; i < count; i++) {
        bool is_jni_hook = words_list_contains("vfprintf exit abort", ' ', strings[i]);
        if (!is_jni_hook && !add_option(parser, &arguments, strings[i]))
            return false;
    }
    return add_variable(parser, "_JAVA_OPTIONS");
}
