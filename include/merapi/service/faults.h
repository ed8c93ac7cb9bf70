/* The handlers of synchronous signals: a fault is a Java exception, a failed Unsafe access, or a crash. */
#pragma once

void faults_initialize(void);
