#include "merapi/object/object.h"

struct object_layout object_layout = {.reference_shift = 3};
