/* The list of threads, as the rest of threads/ sees it. Its lock is also the right to stop threads: whoever holds it
 * knows that no other safepoint or handshake is under way, and that its own poll is not armed. */
#pragma once
#include "merapi/threads/thread.h"

/* The list is locked for all three. The first two tell the observers. */
void thread_list_add(struct thread *thread);
void thread_list_remove(struct thread *thread);
bool thread_list_contains(const struct thread *thread);
