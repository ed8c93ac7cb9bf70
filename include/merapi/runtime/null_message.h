/* The messages of NullPointerExceptions that instructions throw: what failed, and which expression was null. */
#pragma once
#include "merapi/base/text.h"
#include "merapi/code/body.h"

/* False, with nothing appended, if the instruction cannot have thrown one itself: the program made the exception. */
bool null_message_append(struct text *out, struct body *body, int32_t bci);
