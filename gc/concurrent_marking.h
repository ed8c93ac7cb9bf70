/* Marking while the program runs, by snapshot at the beginning: whatever was reachable when marking began is marked,
 * because threads log each reference that they overwrite, and each that they read through a weak one.
 *   [snapshot.old]  Marking begins with no young object, so its tasks are all old, and young pauses leave them be.
 *   [snapshot.new]  What becomes old while it goes on is marked at once, and not scanned.
 * Work is done in short steps, by any THREAD_RUNNING thread. A step reaches no safepoint, so a pause sees none half
 * done. */
#pragma once
#include "gc/geometry.h"

/* These four need the world stopped. */
void concurrent_marking_begin(void);
void concurrent_marking_flush_threads(void); /* Before any object moves. */
/* Unless that takes until the deadline, ends marking: references and weak roots are settled, dead large objects are
 * freed, and the marks become heap.live_starts. heap.marks is then stale, and must be cleared for the next time. */
bool concurrent_marking_finish(int64_t deadline);
void concurrent_marking_abandon(void);

bool concurrent_marking_step(void);       /* False if it found nothing to do. */
bool concurrent_marking_is_drained(void); /* No task is left, but for what threads have logged. */
size_t concurrent_marking_bytes(void);    /* Scanned so far. */
