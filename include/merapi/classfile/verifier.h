/* The bytecode verifier, by JVMS 4.9 and 4.10. */
#pragma once
#include "merapi/threads/thread.h"

/* Checks the code of every method, as the class is linked. The class has its name, super, interfaces, loader, pool
 * and members. It may load other classes, and so run Java code, but links none: hold no lock across the call. Several
 * threads may verify one class at once. Throws VerifyError, ClassFormatError or what loading threw.
 * It returns at once under -Xverify:none, and for the boot loader's classes unless -Xverify:all is given. */
MAY_THROW bool verify_class(struct thread *self, struct class *class);

/* The name by which verification knows the class of a pool entry. A hidden class has another than its file gives. */
const struct symbol *verified_class_name(const struct class *class, uint32_t index);
