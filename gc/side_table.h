/* The collectors' tables beside the heap. They are zero at first, and only the pages that get written cost memory,
 * so a table can span every address that the heap might ever use. */
#pragma once
#include "merapi/base/os.h"

static inline void *side_table_reserve(size_t size) {
    size = align_up(size, os_page_size());
    void *table = os_reserve(NULL, size);
    if (!table || !os_commit(table, size))
        exit_with_error("Could not reserve %zu KB for the collector's tables. Lower -Xmx, or raise `ulimit -v`.",
                        size / KB);
    return table;
}

/* Makes the start of a table zero again, and gives its memory back. */
static inline void side_table_discard(void *table, size_t size) {
    os_discard(table, align_up(size, os_page_size()));
}
