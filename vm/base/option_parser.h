/* What the parts of option parsing share: option_sources.c gathers the options, options.c applies each, and
 * option_flags.c does so for those that start with -XX:. */
#pragma once
#include "merapi/base/flags.h"
#include "merapi/base/text.h"
#include "merapi/base/vector.h"

struct given_option {
    char *text;
    enum flag_origin origin;
};

struct option_parser {
    VECTOR(struct given_option) given;
    const struct given_option *current;
    bool ignore_unrecognized;
    unsigned absent_collectors; /* A bit for each collector that is asked for and that Merapi lacks. */
    const char *gc_log_path;    /* From -Xloggc. */
    struct text without_effect; /* Options, each after a space. */
    struct text error;
};

/* Here a result of false means that the parser's error says what is wrong. */

/* Fills `given` from all sources, in the order in which options apply. */
bool option_sources_gather(struct option_parser *parser, size_t count, const char *const *strings);

/* Applies what follows "-XX:". */
bool option_flags_apply(struct option_parser *parser, const char *setting);
/* Leaves exactly one collector's flag true. */
bool option_flags_choose_collector(struct option_parser *parser);

/* Records the cause, after the current option if there is one, and returns false. */
bool option_parser_fail(struct option_parser *parser, const char *format, ...) PRINTF_FORMAT(2, 3);
/* Records that the current option is accepted without effect, and returns true. */
bool option_parser_accept_inert(struct option_parser *parser);
