/* Bringing the class library up, in the order that it expects: from the first classes to the system class loader. */
#pragma once
#include "merapi/threads/thread.h"

/* The caller is the first thread, and the first classes are loaded. On failure it prints the cause and ends the
 * process with status 1, since a half-made VM cannot be undone. */
MAY_COLLECT void boot_class_library(struct thread *self);

/* The application's class loader; the boot loader until the boot is over. */
struct loader *boot_system_loader(void);
