/* Clocks, limits and virtual memory on Linux. */
#include "merapi/base/os.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "merapi/base/flags.h"
#include "merapi/base/text.h"
#include "vm/base/cgroup.h"

#define MOST_PROCESSORS 8192 /* The kernel's own limit. */
#define QUOTA_LIFETIME_NANOS (100 * NANOS_PER_MILLI)
#define RESERVATION_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

static int64_t start_nanos;

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NANOS_PER_SECOND + now.tv_nsec;
}

int64_t os_nanos(void) {
    return read_clock(CLOCK_MONOTONIC);
}

__attribute__((constructor)) static void note_start(void) {
    start_nanos = os_nanos();
}

int64_t os_uptime_nanos(void) {
    return os_nanos() - start_nanos;
}

int64_t os_wall_millis(void) {
    return read_clock(CLOCK_REALTIME) / NANOS_PER_MILLI;
}

size_t os_page_size(void) {
    return (size_t)getpagesize();
}

static pthread_once_t cgroups_located = PTHREAD_ONCE_INIT;
static struct cgroup processor_group;
static struct cgroup memory_group;

static void locate_cgroups(void) {
    TEXT(memberships);
    TEXT(mounts);
    if (!text_append_file(&memberships, "/proc/self/cgroup") || !text_append_file(&mounts, "/proc/self/mountinfo"))
        return;
    processor_group = cgroup_locate(memberships.bytes, mounts.bytes, "cpu");
    memory_group = cgroup_locate(memberships.bytes, mounts.bytes, "memory");
}

/* A limit that can change while we run. Libraries ask often, so a reading is kept for a short while. */
struct container_limit {
    const struct cgroup *group;
    int64_t (*read)(const struct cgroup *group);
    _Atomic int64_t value;
    _Atomic int64_t expiry_nanos; /* Stored after the value, so whoever sees it in the future sees a value. */
};

static struct container_limit processor_limit = {.group = &processor_group, .read = cgroup_processor_limit};
static struct container_limit memory_limit = {.group = &memory_group, .read = cgroup_memory_limit};

static int64_t current_limit(struct container_limit *limit) {
    if (!flags.use_container_support)
        return CGROUP_UNLIMITED;
    int64_t now = os_nanos();
    if (now >= limit->expiry_nanos) {
        pthread_once(&cgroups_located, locate_cgroups);
        limit->value = limit->read(limit->group);
        limit->expiry_nanos = now + QUOTA_LIFETIME_NANOS;
    }
    return limit->value;
}

int os_processor_count(void) {
    if (flags.active_processor_count > 0)
        return flags.active_processor_count;
    cpu_set_t mask[MOST_PROCESSORS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof mask, mask) != 0)
        fatal("cannot read the processor affinity: %s", strerror(errno));
    int64_t allowed = CPU_COUNT_S(sizeof mask, mask);
    int64_t quota = current_limit(&processor_limit);
    return (int)MIN(allowed, quota);
}

static int64_t machine_memory(void) {
    return sysconf(_SC_PHYS_PAGES) * (int64_t)os_page_size();
}

size_t os_physical_memory(void) {
    if (flags.max_ram > 0)
        return flags.max_ram;
    int64_t installed = machine_memory();
    int64_t limit = current_limit(&memory_limit);
    return (size_t)MIN(installed, limit);
}

bool os_is_containerized(void) {
    return current_limit(&memory_limit) < machine_memory() || current_limit(&processor_limit) != CGROUP_UNLIMITED;
}

void *os_reserve(void *address, size_t size) {
    void *start = mmap(address, size, PROT_NONE, RESERVATION_FLAGS | (address ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (address && start != address) { /* Some sandboxes take the address as a mere hint. */
        os_release(start, size);
        return NULL;
    }
    return start;
}

bool os_commit(void *address, size_t size) {
    return mprotect(address, size, PROT_READ | PROT_WRITE) == 0;
}

void os_uncommit(void *address, size_t size) {
    if (mmap(address, size, PROT_NONE, RESERVATION_FLAGS | MAP_FIXED, -1, 0) == MAP_FAILED)
        fatal("cannot uncommit %zu bytes at %p: %s", size, address, strerror(errno));
}

void os_discard(void *address, size_t size) {
    /* The kernel keeps the pages of a program that has called mlockall. */
    if (madvise(address, size, MADV_DONTNEED) != 0)
        memset(address, 0, size);
}

void os_release(void *address, size_t size) {
    if (munmap(address, size) != 0)
        fatal("cannot release %zu bytes at %p: %s", size, address, strerror(errno));
}
