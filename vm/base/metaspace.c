/* Metaspace: a buddy allocator of chunks over one reserved range.
 *
 * A chunk of order n has 1 KB << n bytes. Free chunks are bits in a bitmap for each order, not links in the chunks,
 * so that their pages can go back to the OS. The lowest chunk of the best size is taken, which keeps the range dense.
 *   [metaspace.clean]   Free memory reads as zero.
 *   [metaspace.merged]  Two buddies are never both free. */
#include "vm/base/metaspace.h"

#include <string.h>
#include <sys/mman.h>

#include "merapi/base/arena.h"
#include "merapi/base/flags.h"
#include "merapi/base/lock.h"
#include "merapi/base/os.h"

#define TOP_ORDER 20
#define BASE_STEP (64 * MB)     /* Between the addresses that are tried. */
#define COMMIT_STEP (2 * MB)    /* The accessible part grows by a huge page at a time. */
#define DISCARD_SIZE (64 * KB)  /* A free chunk this large goes back to the OS. */
#define GROWTH_MARGIN (16 * MB) /* Kept for the classes already defined, whose metadata grows as they run. */

_Static_assert(METASPACE_SMALLEST_CHUNK << TOP_ORDER == METASPACE_SIZE, "the top chunk is the whole range");

struct free_set {
    uint64_t *words;
    size_t count;
    size_t first_word; /* The words before this one are zero. */
};

static struct lock chunk_lock = LOCK_INITIALIZER(LOCK_RANK_LEAF);
static char *base;
static size_t accessible_size;
static struct free_set free_sets[TOP_ORDER + 1];
static uint64_t free_words[(2 << TOP_ORDER) / 64 + TOP_ORDER];
static _Atomic size_t used_bytes;
static _Atomic size_t committed_bytes;

static size_t size_of_order(int order) {
    return METASPACE_SMALLEST_CHUNK << order;
}

static int order_of_size(size_t size) {
    return __builtin_ctzl(size / METASPACE_SMALLEST_CHUNK);
}

static void free_set_add(struct free_set *set, size_t index) {
    set->words[index / 64] |= (uint64_t)1 << index % 64;
    set->first_word = set->count == 0 ? index / 64 : MIN(set->first_word, index / 64);
    set->count++;
}

static bool free_set_remove(struct free_set *set, size_t index) {
    uint64_t bit = (uint64_t)1 << index % 64;
    if (!(set->words[index / 64] & bit))
        return false;
    set->words[index / 64] &= ~bit;
    set->count--;
    return true;
}

static size_t free_set_take_lowest(struct free_set *set) {
    while (set->words[set->first_word] == 0)
        set->first_word++;
    size_t index = set->first_word * 64 + __builtin_ctzl(set->words[set->first_word]);
    free_set_remove(set, index);
    return index;
}

void metaspace_reserve(void) {
    if (base)
        return;
    /* Lowest first, to leave the heap as much as possible of what 32-bit references reach. */
    for (uintptr_t address = BASE_STEP; !base && address + METASPACE_SIZE <= 2 * GB; address += BASE_STEP)
        base = os_reserve((void *)address, METASPACE_SIZE);
    if (!base)
        exit_with_error("Could not reserve 1 GB of addresses below 2 GB for Metaspace. Raise `ulimit -v` if it is set; "
                        "a program that embeds the VM should be position-independent.");

    uint64_t *words = free_words;
    for (int order = TOP_ORDER; order >= 0; order--) {
        free_sets[order].words = words;
        words += align_up(METASPACE_SIZE / size_of_order(order), 64) / 64;
    }
    free_set_add(&free_sets[TOP_ORDER], 0);
}

static void make_accessible(size_t end) {
    if (end <= accessible_size)
        return;
    end = align_up(end, COMMIT_STEP);
    if (!os_commit(base + accessible_size, end - accessible_size))
        fatal("out of native memory: cannot commit %zu bytes of Metaspace", end - accessible_size);
    /* Starting a program touches over a thousand small pages here. Without huge ones it only goes slower. */
    madvise(base + accessible_size, end - accessible_size, MADV_HUGEPAGE);
    accessible_size = end;
}

void *metaspace_take_chunk(size_t size) {
    GUARANTEE(base, "metaspace_reserve comes first");
    LOCK_SCOPE(&chunk_lock);
    int wanted = order_of_size(size);
    int order = wanted;
    while (order <= TOP_ORDER && free_sets[order].count == 0)
        order++;
    if (order > TOP_ORDER)
        fatal("Metaspace is exhausted: no room for %zu bytes, with %zu in use", size, metaspace_committed());

    size_t index = free_set_take_lowest(&free_sets[order]);
    while (order > wanted) {
        order--;
        index *= 2;
        free_set_add(&free_sets[order], index + 1);
    }
    make_accessible((index + 1) * size);
    committed_bytes += size;
    return base + index * size;
}

void metaspace_return_chunk(void *chunk, size_t size) {
    LOCK_SCOPE(&chunk_lock);
    int order = order_of_size(size);
    size_t index = (size_t)((char *)chunk - base) / size;
    while (order < TOP_ORDER && free_set_remove(&free_sets[order], index ^ 1)) {
        order++;
        index /= 2;
    }
    free_set_add(&free_sets[order], index);
    committed_bytes -= size;

    /* Either way restores [metaspace.clean]. */
    if (size_of_order(order) >= DISCARD_SIZE)
        os_discard((void *)align_down((uintptr_t)chunk, DISCARD_SIZE), MAX(size, DISCARD_SIZE));
    else
        memset(chunk, 0, size);
}

void metaspace_count_used(ptrdiff_t change) {
    atomic_fetch_add_explicit(&used_bytes, change, memory_order_relaxed);
}

uintptr_t metaspace_base(void) {
    return (uintptr_t)base;
}

bool metaspace_contains(const void *pointer) {
    return base && (uintptr_t)pointer - (uintptr_t)base < METASPACE_SIZE;
}

size_t metaspace_used(void) {
    return used_bytes;
}

size_t metaspace_committed(void) {
    return committed_bytes;
}

bool metaspace_has_room(size_t size) {
    size_t limit = MIN(flags.max_metaspace_size, METASPACE_SIZE - GROWTH_MARGIN);
    return size <= limit && metaspace_committed() <= limit - size;
}
