/* The small pieces of syntax that options and -Xlog share. */
#pragma once
#include "merapi/base/support.h"

/* What follows the prefix, or NULL when the string does not start with it. */
const char *words_after_prefix(const char *string, const char *prefix);
/* Whether the word is an item of a list such as "gc,heap". */
bool words_list_contains(const char *list, char separator, const char *word);
/* All of the string is a decimal or 0x number that fits 64 bits, with k, m, g or t in either case or no unit. */
bool words_parse_size(const char *string, uint64_t *size);
/* The fewest insertions, deletions and replacements that turn one word into the other, apart from letter case. */
size_t words_distance(const char *first, size_t first_length, const char *second, size_t second_length);
