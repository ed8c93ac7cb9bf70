/* The phases of the present pause, for -Xlog:gc+phases. */
#pragma once
#include "merapi/base/support.h"

void phases_begin(uint64_t pause_number);
void phase_end(const char *name); /* The phase began where the last one ended. */
