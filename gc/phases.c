#include "gc/phases.h"

#include <string.h>

#include "merapi/base/os.h"
#include "merapi/base/vector.h"

struct phase_cost {
    enum pause_kind kind;
    const char *name;
    double nanos_per_work;
};

static VECTOR(struct phase) phases;
static VECTOR(struct phase_cost) costs;
static enum pause_kind present_kind;
static double present_work;
static int64_t start_nanos;

void phases_begin(enum pause_kind kind, double work) {
    phases.count = 0;
    present_kind = kind;
    present_work = work;
    start_nanos = os_nanos();
}

static struct phase_cost *cost_of(const char *name) {
    for (size_t i = 0; i < costs.count; i++) {
        if (costs.items[i].kind == present_kind && strcmp(costs.items[i].name, name) == 0)
            return &costs.items[i];
    }
    VECTOR_PUSH(&costs, (struct phase_cost){present_kind, name, 0});
    return &costs.items[costs.count - 1];
}

void phase_end(const char *name) {
    int64_t now = os_nanos();
    struct phase_cost *cost = cost_of(name);
    VECTOR_PUSH(&phases, (struct phase){name, now - start_nanos, (int64_t)(cost->nanos_per_work * present_work)});
    cost->nanos_per_work = (double)(now - start_nanos) / present_work;
    start_nanos = now;
}

size_t phases_count(void) {
    return phases.count;
}

struct phase phases_at(size_t index) {
    return phases.items[index];
}
