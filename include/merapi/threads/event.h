/* Events, on which one thread sleeps and which any thread signals, and the spinning that may spare it the sleep.
 * Neither knows of safepoints. Zeroed structs are ready. */
#pragma once
#include "merapi/base/support.h"

/* Spinning pays when the thread that we wait for is running on another processor, and else only takes time from it.
 * The recent past is the best guess of which it is: each failure doubles the number of waits that go without. */
struct spin_history {
    uint16_t failures;
    uint16_t skips;
};

/* Tries `attempt` for up to `nanos`, first at once and then at gaps that double from `first_gap` pauses. */
bool spin_until(struct spin_history *history, int64_t nanos, uint32_t first_gap, bool (*attempt)(void *context),
                void *context);

struct event {
    _Atomic uint32_t state;
    struct spin_history spins;
};

#define NO_DEADLINE INT64_MAX

int64_t deadline_after(int64_t nanos); /* On the clock of os_nanos. It does not overflow. */

void event_signal(struct event *event); /* Signals do not add up. */
bool event_take(struct event *event);   /* Consumes the signal, if there is one. */
/* Consumes a signal, waiting for it if need be. False if the deadline came first. */
bool event_wait(struct event *event, int64_t deadline);
