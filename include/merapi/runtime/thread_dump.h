/* The thread dump that SIGQUIT prints, in the format that analysers of HotSpot's dumps read. */
#pragma once
#include "merapi/threads/thread.h"

struct text;

/* Allocates nothing in the Java heap, so it works when that is full. */
MAY_COLLECT void thread_dump_append(struct thread *self, struct text *out);
