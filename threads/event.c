/* An event is one futex word. Signalling makes a system call only if the waiter is really asleep. */
#include "merapi/threads/event.h"

#include "merapi/base/lock.h"
#include "merapi/base/os.h"

enum { EVENT_CLEAR, EVENT_SIGNALLED, EVENT_SLEEPING };

enum {
    MOST_SPIN_FAILURES = 8,
    LONGEST_SPIN_GAP = 64,
    /* Long enough for a sleeping partner to wake and answer, or two threads that take turns would never both spin. */
    EVENT_SPIN_NANOS = 20000,
};

static bool spin(int64_t nanos, uint32_t first_gap, bool (*attempt)(void *context), void *context) {
    int64_t end = os_nanos() + nanos;
    for (uint32_t gap = first_gap; os_nanos() < end; gap = MIN(2 * gap, MAX(first_gap, LONGEST_SPIN_GAP))) {
        for (uint32_t i = 0; i < gap; i++)
            __builtin_ia32_pause();
        if (attempt(context))
            return true;
    }
    return false;
}

bool spin_until(struct spin_history *history, int64_t nanos, uint32_t first_gap, bool (*attempt)(void *context),
                void *context) {
    if (attempt(context))
        return true;
    if (history->skips > 0) {
        history->skips--;
        return false;
    }
    if (spin(nanos, first_gap, attempt, context)) {
        history->failures -= history->failures > 0;
        return true;
    }
    history->failures += history->failures < MOST_SPIN_FAILURES;
    history->skips = (1U << history->failures) - 1;
    return false;
}

int64_t deadline_after(int64_t nanos) {
    int64_t now = os_nanos();
    /* The longest wait is still a timed one, which its thread's status shows. */
    return now + MIN(nanos, NO_DEADLINE - 1 - now);
}

void event_signal(struct event *event) {
    /* A full fence: pairs with the exchange in event_take, so the waiter sees whatever the signal announces. */
    if (atomic_exchange(&event->state, EVENT_SIGNALLED) == EVENT_SLEEPING)
        futex_wake(&event->state, 1);
}

bool event_take(struct event *event) {
    return atomic_load_explicit(&event->state, memory_order_relaxed) == EVENT_SIGNALLED &&
           atomic_exchange(&event->state, EVENT_CLEAR) == EVENT_SIGNALLED;
}

static bool try_take(void *event) {
    return event_take(event);
}

static int64_t time_left(int64_t deadline) {
    return deadline == NO_DEADLINE ? -1 : MAX(deadline - os_nanos(), 0);
}

bool event_wait(struct event *event, int64_t deadline) {
    if (spin_until(&event->spins, EVENT_SPIN_NANOS, 1, try_take, event))
        return true;
    uint32_t clear = EVENT_CLEAR;
    atomic_compare_exchange_strong(&event->state, &clear, EVENT_SLEEPING);
    while (atomic_load_explicit(&event->state, memory_order_relaxed) == EVENT_SLEEPING) {
        int64_t left = time_left(deadline);
        if (left == 0 || !futex_wait(&event->state, EVENT_SLEEPING, left))
            break;
    }
    return atomic_exchange(&event->state, EVENT_CLEAR) == EVENT_SIGNALLED;
}
