/* Blobs are whole granules. A side table leads from any granule back to the first one of its blob. */
#include "merapi/code/code_cache.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "merapi/base/arena.h"
#include "merapi/base/flags.h"
#include "merapi/base/lock.h"
#include "merapi/base/os.h"
#include "merapi/base/text.h"
#include "merapi/base/vector.h"

enum { GRANULE = 64, LONGEST_STEP = UINT8_MAX };
#define LARGEST_CACHE (512 * MB)
#define STUB_RESERVE (4 * MB)
#define LOWEST_ADDRESS (64 * MB)

struct hole {
    uint8_t *start;
    size_t size;
};

static struct {
    struct lock lock;
    uint8_t *base;
    uint8_t *top;
    size_t capacity;
    size_t used;
    uint8_t *steps_back;       /* For each granule: 0 if a blob starts here, else how far back to look next. */
    VECTOR(struct hole) holes; /* By rising address, never touching each other. */
    FILE *perf_map;
} cache = {.lock = LOCK_INITIALIZER(LOCK_RANK_CODE_CACHE)};

static void open_perf_map(void) {
    AUTO_FREE char *path = memory_format("/tmp/perf-%d.map", getpid());
    unlink(path);
    cache.perf_map = fopen(path, "wxe"); /* Exclusive, so that a planted link is never followed. */
    if (!cache.perf_map)
        exit_with_error("-XX:+WritePerfMap cannot create %s", path);
}

void code_cache_initialize(void) {
    cache.capacity = align_up(MIN(flags.reserved_code_cache_size, LARGEST_CACHE), MB);
    for (uintptr_t base = 2 * GB - cache.capacity; !cache.base && base >= LOWEST_ADDRESS; base -= LOWEST_ADDRESS)
        cache.base = os_reserve((void *)base, cache.capacity);
    cache.steps_back = os_reserve(NULL, cache.capacity / GRANULE);
    if (!cache.base || !cache.steps_back || !os_commit(cache.steps_back, cache.capacity / GRANULE) ||
        mprotect(cache.base, cache.capacity, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        exit_with_error("Could not reserve %zu MB of executable memory below 2 GB for the code cache",
                        cache.capacity / MB);
    cache.top = cache.base;
    if (flags.write_perf_map)
        open_perf_map();
}

static void remove_hole(struct hole *hole) {
    cache.holes.count--;
    memmove(hole, hole + 1, (size_t)(cache.holes.items + cache.holes.count - hole) * sizeof *hole);
}

static uint8_t *take_memory(size_t size) {
    for (size_t i = 0; i < cache.holes.count; i++) {
        struct hole *hole = &cache.holes.items[i];
        if (hole->size < size)
            continue;
        uint8_t *start = hole->start;
        hole->start += size;
        hole->size -= size;
        if (!hole->size)
            remove_hole(hole);
        return start;
    }
    if (size > (size_t)(cache.base + cache.capacity - cache.top))
        return NULL;
    cache.top += size;
    return cache.top - size;
}

struct compiled_code *code_allocate(enum code_kind kind, uint32_t instruction_size, uint32_t mark_count,
                                    uint32_t entry_count, uint32_t data_size) {
    size_t tables = ((size_t)mark_count + entry_count) * sizeof(struct code_mark) + data_size;
    size_t size = align_up(sizeof(struct compiled_code) + align_up(instruction_size, 8) + tables, GRANULE);
    LOCK_SCOPE(&cache.lock);
    /* A method can stay interpreted, but a native one cannot run without its stub, so those have a reserve. */
    size_t limit = cache.capacity - (kind == CODE_COMPILED ? MIN(cache.capacity / 4, STUB_RESERVE) : 0);
    uint8_t *start = cache.used + size <= limit ? take_memory(size) : NULL;
    if (!start)
        return NULL;
    cache.used += size;
    uint8_t *steps = cache.steps_back + (start - cache.base) / GRANULE;
    for (size_t i = 0; i < size / GRANULE; i++)
        steps[i] = (uint8_t)MIN(i, LONGEST_STEP);
    struct compiled_code *code = (struct compiled_code *)start;
    *code = (struct compiled_code){.size = (uint32_t)size,
                                   .instruction_size = instruction_size,
                                   .mark_count = mark_count,
                                   .entry_count = entry_count,
                                   .kind = kind};
    return code;
}

void code_append_name(struct text *out, const struct compiled_code *code) {
    if (code->name)
        text_append(out, code->name);
    if (!code->body)
        return;
    class_append_name(out, code->body->method->holder);
    text_printf(out, "::%s", code->body->method->name->text);
}

void code_publish(const struct compiled_code *code) {
    if (!cache.perf_map)
        return;
    TEXT(name);
    code_append_name(&name, code);
    fprintf(cache.perf_map, "%lx %x %s\n", (uintptr_t)code->instructions, code->instruction_size, text_string(&name));
    fflush(cache.perf_map);
}

static void merge_with_next(size_t index) {
    struct hole *hole = &cache.holes.items[index];
    if (index + 1 < cache.holes.count && hole->start + hole->size == hole[1].start) {
        hole->size += hole[1].size;
        remove_hole(hole + 1);
    }
}

void code_free(struct compiled_code *code) {
    LOCK_SCOPE(&cache.lock);
    struct hole freed = {(uint8_t *)code, code->size};
    cache.used -= freed.size;
    VECTOR_PUSH(&cache.holes, freed);
    size_t index = cache.holes.count - 1;
    for (; index > 0 && cache.holes.items[index - 1].start > freed.start; index--)
        cache.holes.items[index] = cache.holes.items[index - 1];
    cache.holes.items[index] = freed;
    merge_with_next(index);
    if (index > 0)
        merge_with_next(index - 1);
}

struct compiled_code *code_find(const void *pc) {
    size_t offset = (uintptr_t)pc - (uintptr_t)cache.base;
    if (offset >= cache.capacity)
        return NULL;
    size_t granule = offset / GRANULE;
    while (cache.steps_back[granule])
        granule -= cache.steps_back[granule];
    return (struct compiled_code *)(cache.base + granule * GRANULE);
}

int32_t code_bci_at(const struct compiled_code *code, const uint8_t *pc) {
    const struct code_mark *mark = code_marks(code);
    uint32_t offset = (uint32_t)(pc - code->instructions);
    for (uint32_t count = code->mark_count; count > 1; count -= count / 2)
        if (mark[count / 2].offset <= offset)
            mark += count / 2;
    return mark->bci;
}

const uint8_t *code_entry_at(const struct compiled_code *code, uint32_t bci) {
    const struct code_mark *entry = code_entries(code);
    for (uint32_t count = code->entry_count; count > 1; count -= count / 2)
        if (entry[count / 2].bci <= (int32_t)bci)
            entry += count / 2;
    return code->entry_count && entry->bci == (int32_t)bci ? code->instructions + entry->offset : NULL;
}

size_t code_cache_used(void) {
    return cache.used;
}

size_t code_cache_committed(void) {
    return align_up((size_t)(cache.top - cache.base), os_page_size());
}

size_t code_cache_capacity(void) {
    return cache.capacity;
}
