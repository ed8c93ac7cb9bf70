/* What the log says of each pause. Log readers match these lines letter by letter against HotSpot's; only those under
 * gc+ergo are Merapi's own. The world is stopped. */
#pragma once
#include "gc/pause.h"

void pause_log_begin(const struct pause *pause);
void pause_log_ages(const struct pause *pause, const struct young_result *result);
void pause_log_end(const struct pause *pause);
/* Before a full collection that the program did not ask for. The remedy is what to raise or lower. */
void pause_log_fallback(const char *cause, const char *remedy);
