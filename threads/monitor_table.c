/* The table grows on the thread that fills it, and not on liburcu's worker, which no safepoint would stop. So when the
 * world is stopped nobody is inside the table, and monitors are freed without a grace period. */
#include "threads/monitor_table.h"

#include "merapi/base/memory.h"
#include "merapi/threads/monitor.h"
#include "merapi/threads/safepoint.h"

enum { FIRST_BUCKET_COUNT = 64, SMALLEST_TRIM_COUNT = 32768 };

static pthread_once_t table_once = PTHREAD_ONCE_INIT;
static struct cds_lfht *table;
static _Atomic size_t bucket_count = FIRST_BUCKET_COUNT;
static _Atomic(struct monitor *) all_monitors;
static _Atomic size_t monitor_count;
static size_t trim_count = SMALLEST_TRIM_COUNT; /* Changes only with the world stopped. */

static void create_table(void) {
    table = cds_lfht_new_flavor(FIRST_BUCKET_COUNT, FIRST_BUCKET_COUNT, 0, 0, &urcu_memb_flavor, NULL);
    GUARANTEE(table, "there is memory for the table of monitors");
}

static struct monitor *monitor_at(struct cds_lfht_node *node) {
    return node ? caa_container_of(node, struct monitor, node) : NULL;
}

static int is_for_object(struct cds_lfht_node *node, const void *object) {
    return monitor_at(node)->object == object;
}

static struct monitor *find(uint32_t hash, const struct object *object) {
    struct cds_lfht_iter iterator;
    urcu_memb_read_lock();
    cds_lfht_lookup(table, hash, is_for_object, object, &iterator);
    urcu_memb_read_unlock();
    return monitor_at(cds_lfht_iter_get_node(&iterator));
}

static void enlist(struct monitor *monitor) {
    monitor->next = atomic_load(&all_monitors);
    while (!atomic_compare_exchange_weak(&all_monitors, &monitor->next, monitor))
        continue;
    size_t buckets = atomic_load(&bucket_count);
    if (atomic_fetch_add(&monitor_count, 1) >= buckets &&
        atomic_compare_exchange_strong(&bucket_count, &buckets, 4 * buckets))
        cds_lfht_resize(table, 4 * buckets);
}

static struct monitor *add(uint32_t hash, struct object *object) {
    struct monitor *monitor = memory_allocate(sizeof(*monitor));
    *monitor = (struct monitor){.word = MONITOR_ANONYMOUS, .object = object};
    lock_initialize(&monitor->queue_lock, LOCK_RANK_MONITORS);
    CDS_INIT_LIST_HEAD(&monitor->waiting);
    CDS_INIT_LIST_HEAD(&monitor->entering);

    urcu_memb_read_lock();
    struct monitor *winner = monitor_at(cds_lfht_add_unique(table, hash, is_for_object, object, &monitor->node));
    urcu_memb_read_unlock();
    if (winner == monitor)
        enlist(monitor);
    else
        memory_free(monitor);
    return winner;
}

struct monitor *monitor_table_get(struct thread *self, struct object *object) {
    pthread_once(&table_once, create_table);
    uint32_t hash = object_identity_hash(self, object);
    struct monitor *monitor = find(hash, object);
    if (!monitor)
        monitor = add(hash, object);
    self->monitor_cache[hash % MONITOR_CACHE_SIZE] = monitor;
    return monitor;
}

size_t monitors_count(void) {
    return atomic_load_explicit(&monitor_count, memory_order_relaxed);
}

void monitor_table_trim(struct thread *self) {
    if (LIKELY(monitors_count() < trim_count) || !safepoint_begin_if_first(self, "DeflateMonitors"))
        return;
    monitors_deflate_idle();
    safepoint_end(self);
}

static void deflate(struct monitor *monitor) {
    if (monitor->object)
        atomic_store_explicit(&monitor->object->header, object_header(monitor->object) & ~(uint64_t)HEADER_LOCK_MASK,
                              memory_order_relaxed);
    urcu_memb_read_lock();
    cds_lfht_del(table, &monitor->node);
    urcu_memb_read_unlock();
    memory_free(monitor);
}

static void forget_cache_and_mark_awaited(struct thread *thread) {
    for (size_t i = 0; i < MONITOR_CACHE_SIZE; i++)
        thread->monitor_cache[i] = NULL;
    if (thread->awaited_monitor)
        thread->awaited_monitor->is_awaited = true;
}

void monitors_deflate_idle(void) {
    for (size_t i = 0; i < threads_count(); i++)
        forget_cache_and_mark_awaited(threads_at(i));
    struct monitor *kept = NULL;
    size_t kept_count = 0;
    for (struct monitor *monitor = atomic_load(&all_monitors), *next = NULL; monitor; monitor = next) {
        next = monitor->next;
        if (!monitor->is_awaited && atomic_load(&monitor->word) == 0) {
            deflate(monitor);
            continue;
        }
        monitor->is_awaited = false;
        monitor->next = kept;
        kept = monitor;
        kept_count++;
    }
    atomic_store(&all_monitors, kept);
    atomic_store(&monitor_count, kept_count);
    trim_count = MAX(2 * kept_count, SMALLEST_TRIM_COUNT);
}

void monitors_visit_weak(struct root_visitor *visitor) {
    for (struct monitor *monitor = atomic_load(&all_monitors); monitor; monitor = monitor->next)
        root_visit(visitor, &monitor->object);
}
