/* The limits that cgroups, version 1 or 2, put on this process. A limit on an ancestor binds its descendants, so each
 * limit is the least on the path from the process's group up to the mount point. */
#pragma once
#include "merapi/base/support.h"

/* Where one controller keeps this process's files. */
struct cgroup {
    char *directory;     /* NULL when the controller is not mounted. */
    size_t mount_length; /* Of the part of the directory that is the mount point. */
    int version;
};

/* The texts are those of /proc/self/cgroup and /proc/self/mountinfo; the controller is "cpu" or "memory". */
struct cgroup cgroup_locate(const char *memberships, const char *mounts, const char *controller);

#define CGROUP_UNLIMITED INT64_MAX

int64_t cgroup_memory_limit(const struct cgroup *group);    /* In bytes. */
int64_t cgroup_processor_limit(const struct cgroup *group); /* The quota, rounded up to whole processors. */
