/* The wording of linkage errors. Their formats have directives of their own:
 *
 *     %s  C string                           %C  class: a.B
 *     %N  symbol, with dots for slashes      %K  class: "class", "abstract class" or "interface"
 *     %T  field descriptor symbol: int[]     %P  two classes: the modules and loaders that they are in
 *     %L  loader                             %W  class: its module, its loader, and that loader's parent
 *     %M  method: void a.B.run(int)          %U  module: "module m", or "unnamed module @0x1b6d3586"
 *     %S  method: void run(int) */
#pragma once
#include "merapi/base/text.h"
#include "merapi/classes/calls.h"

void message_append(struct text *out, const char *format, ...);
MAY_COLLECT void throw_message(struct thread *self, enum known_class class, const char *format, ...);
/* The class of a throwable, and its message if it has one. */
void throwable_append_summary(struct text *out, const struct object *throwable);
