/* Flags that HotSpot knows and that have no effect here. */
#pragma once
#include "merapi/base/flags.h"

/* The name has no terminator. An integer flag of any width has the type FLAG_TYPE_INT. */
typedef void (*flag_name_visitor)(const char *name, size_t length, enum flag_type type, void *context);

void inert_flags_visit(flag_name_visitor visit, void *context);
