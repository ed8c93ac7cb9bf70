/* What the VM says when it cannot go on. */
#pragma once

/* Writes the report to the error file, and its head to standard error. `context` is a signal's, or NULL. */
void crash_report(const char *message, void *context);
