/* The classes that have no class file: arrays and primitives. They are born initialised. */
#pragma once
#include "merapi/threads/thread.h"

enum { ARRAY_DIMENSION_LIMIT = 255 };

/* With their arrays. Object, Class, Cloneable and Serializable are loaded. */
MAY_THROW bool primitive_classes_create(struct thread *self);
