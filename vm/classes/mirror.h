/* Mirrors: the java.lang.Class objects, which also hold their classes' static fields. */
#pragma once
#include "merapi/threads/thread.h"

/* Lays out the static fields and makes the mirror. Classes that are loaded before java.lang.Class get theirs later. */
MAY_THROW bool mirror_create(struct thread *self, struct class *class, struct handle protection_domain,
                             struct handle class_data);
/* Stores the class's Module, as far as that and the mirror exist yet. */
void mirror_discard(struct class *class); /* Of a class that was not published. */
void mirror_set_module(struct thread *self, struct class *class);
/* Gives the static fields that have a ConstantValue their values. */
MAY_THROW bool mirror_set_constants(struct thread *self, struct class *class);
