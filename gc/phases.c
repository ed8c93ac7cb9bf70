#include "gc/phases.h"

#include <inttypes.h>

#include "merapi/base/log.h"
#include "merapi/base/os.h"

static uint64_t number;
static int64_t start_nanos;

void phases_begin(uint64_t pause_number) {
    number = pause_number;
    start_nanos = os_nanos();
}

void phase_end(const char *name) {
    if (!log_enabled(LOG_GC_PHASES, LOG_LEVEL_INFO))
        return;
    double millis = (double)(os_nanos() - start_nanos) / NANOS_PER_MILLI;
    log_info(LOG_GC_PHASES, "GC(%" PRIu64 ") %s %.3fms", number, name, millis);
    start_nanos = os_nanos();
}
