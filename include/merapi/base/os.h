/* Clocks, the limits of the machine or container, and virtual memory. */
#pragma once
#include "merapi/base/support.h"

#define NANOS_PER_MILLI ((int64_t)1000000)
#define NANOS_PER_SECOND ((int64_t)1000000000)

int64_t os_nanos(void);        /* Monotonic. */
int64_t os_uptime_nanos(void); /* Since the VM's library was loaded. */
int64_t os_wall_millis(void);  /* Since the epoch. */

size_t os_page_size(void);
/* ActiveProcessorCount, else the lesser of the affinity mask and the cgroup's quota, which can change while we run. */
int os_processor_count(void);
/* MaxRAM, else the lesser of the machine's memory and the cgroup's limit. */
size_t os_physical_memory(void);
/* Whether a cgroup limits this process's memory or processor time. */
bool os_is_containerized(void);

/* Reserves inaccessible addresses, exactly at `address` unless that is NULL. The result is NULL on failure.
 * Here and below, addresses and sizes are multiples of the page size. */
void *os_reserve(void *address, size_t size);
bool os_commit(void *address, size_t size);   /* Makes pages readable and writable. Fresh ones are zero. */
void os_uncommit(void *address, size_t size); /* Gives the memory back, and makes the pages inaccessible. */
void os_discard(void *address, size_t size);  /* Gives the memory back; the pages stay usable, and read as zero. */
void os_release(void *address, size_t size);  /* Ends the reservation. */
