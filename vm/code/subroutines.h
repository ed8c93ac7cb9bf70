/* Inlining subroutines, so that nothing after linking meets jsr or ret. */
#pragma once
#include "merapi/code/body.h"

bool subroutines_are_called(const struct method_code *code);

/* Replaces verified code by code in `scratch` that does the same. False if that would be too large. */
bool subroutines_inline(struct method_code *code, const struct constant_pool *pool, struct scratch *scratch);
