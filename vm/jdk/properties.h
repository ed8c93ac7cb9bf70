/* The JDK image that this library is part of, and the system properties that the VM supplies. */
#pragma once

/* After the options are parsed. Ends the process if the image holds a class library of another version. */
void properties_initialize(void);
const char *properties_java_home(void);
