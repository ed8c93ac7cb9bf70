/* The heap verifier, for VerifyBeforeGC and VerifyAfterGC. It traces from all the roots and all the old objects,
 * checks each reference before following it, and checks the cards, the remembered sets, the start bitmap and the
 * accounts. */
#pragma once
#include "merapi/base/support.h"

/* With the world stopped. Stops the VM at the first fault, saying what it is and who refers to it; otherwise returns
 * the number of objects seen. */
size_t verifier_run(const char *when);
