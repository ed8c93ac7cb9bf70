/* The threads that drive concurrent cycles, ConcGCThreads of them, started when there is first work for them. They are
 * VM threads with no Java object, so safepoints stop them between steps as they stop any other. */
#pragma once
#include "merapi/threads/thread.h"

void background_wake(void); /* Says that there is work. Reaches no safepoint, and starts no thread. */
MAY_COLLECT void background_start_if_wanted(struct thread *self);
