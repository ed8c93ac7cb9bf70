/* Prefixes, lists, sizes and spelling. */
#include "vm/base/words.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "merapi/base/memory.h"

const char *words_after_prefix(const char *string, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}

bool words_list_contains(const char *list, char separator, const char *word) {
    while (*list) {
        const char *end = strchrnul(list, separator);
        if (words_after_prefix(list, word) == end)
            return true;
        list = *end ? end + 1 : end;
    }
    return false;
}

bool words_parse_size(const char *string, uint64_t *size) {
    if (!isdigit((unsigned char)string[0])) /* strtoull would take a sign or a space. */
        return false;
    char *end;
    errno = 0;
    uint64_t number = strtoull(string, &end, strncasecmp(string, "0x", 2) == 0 ? 16 : 10);
    if (errno != 0)
        return false;

    uint64_t scale = 1;
    if (*end) {
        static const char units[] = "kmgtKMGT";
        const char *unit = strchr(units, *end);
        if (!unit || end[1])
            return false;
        scale = KB << 10 * ((unit - units) % 4);
    }
    return !__builtin_mul_overflow(number, scale, size);
}

size_t words_distance(const char *first, size_t first_length, const char *second, size_t second_length) {
    /* row[j] is the distance from the part of `first` seen so far to the first j letters of `second`. */
    AUTO_FREE size_t *row = memory_allocate((second_length + 1) * sizeof *row);
    for (size_t j = 0; j <= second_length; j++)
        row[j] = j;
    for (size_t i = 0; i < first_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < second_length; j++) {
            size_t replaced = diagonal + (strncasecmp(first + i, second + j, 1) != 0);
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[second_length];
}
