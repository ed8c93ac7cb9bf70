#include "gc/phases.h"

#include "merapi/base/os.h"
#include "merapi/base/vector.h"

static VECTOR(struct phase) phases;
static int64_t start_nanos;

void phases_begin(void) {
    phases.count = 0;
    start_nanos = os_nanos();
}

void phase_end(const char *name) {
    int64_t now = os_nanos();
    VECTOR_PUSH(&phases, (struct phase){name, now - start_nanos});
    start_nanos = now;
}

size_t phases_count(void) {
    return phases.count;
}

struct phase phases_at(size_t index) {
    return phases.items[index];
}
