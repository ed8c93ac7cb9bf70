/* The tier policy: what runs a method, when it is compiled, and when its code is given up. The functions that
 * generated code calls are declared in runtime_calls.h. */
#pragma once
#include "merapi/code/code_cache.h"

/* Where compiled code takes over a frame whose handler is about to run; NULL to interpret it. */
const void *policy_handler_entry(struct body *body, uint32_t bci);
