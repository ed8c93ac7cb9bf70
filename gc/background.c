#include "gc/background.h"

#include <stdio.h>
#include <string.h>

#include "gc/collector.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"
#include "merapi/threads/waiting.h"

/* Nobody tells a thread when another has shared tasks or dirtied cards, so it looks: often at first, then seldom. */
#define SHORTEST_NAP_NANOS (NANOS_PER_MILLI / 2)
#define LONGEST_NAP_NANOS (100 * NANOS_PER_MILLI)
#define STACK_SIZE (256 * KB)

static _Atomic uint32_t wakings;
static _Atomic bool has_started;
static _Atomic int thread_count;

void background_wake(void) {
    wakings++;
    if (has_started)
        futex_wake(&wakings, INT32_MAX);
}

static void run(struct thread *self) {
    int index = thread_count++;
    char name[32];
    snprintf(name, sizeof name, "%s#%d", collector->cycle->thread_name, index);
    pthread_setname_np(pthread_self(), name);
    bool tends = index == 0 && collector->cycle->tend;
    for (int64_t nap = SHORTEST_NAP_NANOS;; thread_serve_poll(self)) {
        uint32_t seen = wakings;
        if (cycle_step(self) || (tends && collector->cycle->tend(self))) {
            nap = SHORTEST_NAP_NANOS;
            continue;
        }
        thread_become_blocked(self);
        futex_wait(&wakings, seen, tends || cycle_is_active() ? nap : -1);
        thread_become_running(self);
        nap = cycle_is_active() || wakings != seen ? SHORTEST_NAP_NANOS : MIN(2 * nap, LONGEST_NAP_NANOS);
    }
}

/* Without them, the threads that allocate do all of a cycle's work. */
void background_start_if_wanted(struct thread *self) {
    if (wakings == 0 || has_started || atomic_exchange(&has_started, true))
        return;
    for (int i = 0; i < flags.concurrent_gc_threads; i++) {
        struct thread *thread = thread_create(self);
        if (thread && thread_spawn(self, thread, STACK_SIZE, run) == 0)
            continue;
        if (thread)
            thread_discard(self, thread);
        log_warning(LOG_GC_TASK, "Cannot start %s#%d", collector->cycle->thread_name, i);
        return;
    }
}
