/* A worker's latest changes to the bitmaps of a full collection. Neighbouring objects share a word of each bitmap, so
 * gathering their bits first costs one atomic operation for a card, and not two for each object.
 *   [mark_buffer.twice]  Others do not see what is buffered, so two workers may both claim an object. No worker claims
 *                        one twice. */
#pragma once
#include "gc/marking.h"
#include "gc/slots.h"

enum { MARK_BUFFER_ENTRIES = 128 };

struct mark_buffer_entry {
    size_t card;
    uint64_t starts;
    uint64_t words;
};

/* Direct-mapped by card. A zeroed one is empty. */
struct mark_buffer {
    _Alignas(CACHE_LINE_SIZE) struct mark_buffer_entry entries[MARK_BUFFER_ENTRIES];
};

static inline void mark_buffer_write_out(struct mark_buffer_entry *entry, struct marks marks) {
    if (entry->starts)
        __atomic_fetch_or(&marks.starts[entry->card], entry->starts, __ATOMIC_RELAXED);
    if (entry->words)
        __atomic_fetch_or(&marks.words[entry->card], entry->words, __ATOMIC_RELAXED);
    entry->starts = entry->words = 0;
}

static inline void mark_buffer_flush(struct mark_buffer *buffer, struct marks marks) {
    for (size_t i = 0; i < MARK_BUFFER_ENTRIES; i++)
        mark_buffer_write_out(&buffer->entries[i], marks);
}

static ALWAYS_INLINE struct mark_buffer_entry *mark_buffer_entry(struct mark_buffer *buffer, struct marks marks,
                                                                 size_t word) {
    size_t card = word / BITMAP_WORD_BITS;
    struct mark_buffer_entry *entry = &buffer->entries[card % MARK_BUFFER_ENTRIES];
    if (entry->card != card) {
        mark_buffer_write_out(entry, marks);
        entry->card = card;
        __builtin_prefetch(&marks.words[card], 1);
    }
    return entry;
}

static ALWAYS_INLINE bool mark_buffer_claim(struct mark_buffer *buffer, struct marks marks, size_t word) {
    if (bitmap_test(marks.starts, word))
        return false;
    struct mark_buffer_entry *entry = mark_buffer_entry(buffer, marks, word);
    bool is_new = (entry->starts & bitmap_mask(word)) == 0;
    entry->starts |= bitmap_mask(word);
    return is_new;
}

static ALWAYS_INLINE void mark_buffer_set_words(struct mark_buffer *buffer, struct marks marks, size_t from,
                                                size_t to) {
    for (; from < to; from = bitmap_next_word(from)) {
        uint64_t mask = bitmap_range_mask(from, to);
        if (mask == UINT64_MAX)
            __atomic_store_n(&marks.words[from / BITMAP_WORD_BITS], mask, __ATOMIC_RELAXED);
        else
            mark_buffer_entry(buffer, marks, from)->words |= mask;
    }
}
