/* Reading cgroup limits. The formats are those of cgroups(7) and proc_pid_mountinfo(5). */
#include "vm/base/cgroup.h"

#include <stdlib.h>
#include <string.h>

#include "merapi/base/memory.h"
#include "merapi/base/text.h"
#include "vm/base/words.h"

/* Lines are "id:controllers:path". Version 2 lists no controllers, and has those that version 1 does not claim. */
static const char *find_membership(char *memberships, const char *controller, int *version) {
    const char *unified_path = NULL;
    for (char *line; (line = strsep(&memberships, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        if (words_list_contains(controllers, ',', controller)) {
            *version = 1;
            return line;
        }
        if (*controllers == '\0')
            unified_path = line;
    }
    *version = 2;
    return unified_path;
}

/* The kernel writes a space or a backslash in a path as a backslash and three octal digits. */
static char *unescape(char *path) {
    char *out = path;
    for (const char *in = path; *in;) {
        bool is_escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out++ = (char)(is_escape ? (in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0') : *in);
        in += is_escape ? 4 : 1;
    }
    *out = '\0';
    return path;
}

struct mount {
    const char *root; /* The group that the mount point shows. */
    const char *point;
    const char *type;
    const char *options;
};

/* Lines are "id parent device root point options... - type source options". */
static bool parse_mount(char *line, struct mount *mount) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    tail += strlen(" - ");
    mount->type = strsep(&tail, " ");
    strsep(&tail, " ");
    mount->options = tail;

    char *fields[5];
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!fields[4] || !mount->options)
        return false;
    mount->root = unescape(fields[3]);
    mount->point = unescape(fields[4]);
    return true;
}

/* The part of `path` below `root`, or NULL when it is not below it. */
static const char *path_below(const char *path, const char *root) {
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return strcmp(path + length, "/") == 0 ? "" : path + length;
}

struct cgroup cgroup_locate(const char *memberships, const char *mounts, const char *controller) {
    AUTO_FREE char *membership_lines = memory_copy_string(memberships);
    AUTO_FREE char *mount_lines = memory_copy_string(mounts);
    struct cgroup group = {0};
    const char *path = find_membership(membership_lines, controller, &group.version);
    char *rest = path ? mount_lines : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mount mount;
        if (!parse_mount(line, &mount) || strcmp(mount.type, group.version == 1 ? "cgroup" : "cgroup2") != 0)
            continue;
        if (group.version == 1 && !words_list_contains(mount.options, ',', controller))
            continue;
        /* A mount that does not show our path serves, as the container's own group, until a better one comes. */
        const char *below = path_below(path, mount.root);
        memory_free(group.directory);
        group.directory = memory_format("%s%s", mount.point, below ? below : "");
        group.mount_length = strlen(mount.point);
        if (below)
            break;
    }
    return group;
}

/* The number at a position in a file. A missing file, "max" and -1 all give 0. */
static int64_t read_number(const char *directory, const char *name, int position) {
    AUTO_FREE char *path = memory_format("%s/%s", directory, name);
    TEXT(content);
    if (!text_append_file(&content, path))
        return 0;
    char *cursor = content.bytes;
    int64_t number = 0;
    for (int i = 0; i <= position; i++)
        number = strtoll(cursor, &cursor, 10);
    return MAX(number, 0);
}

static int64_t read_memory_limit(const char *directory, int version) {
    return read_number(directory, version == 1 ? "memory.limit_in_bytes" : "memory.max", 0);
}

static int64_t read_processor_limit(const char *directory, int version) {
    int64_t quota = read_number(directory, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
    if (quota == 0)
        return 0;
    int64_t period =
        version == 1 ? read_number(directory, "cpu.cfs_period_us", 0) : read_number(directory, "cpu.max", 1);
    return period == 0 ? 0 : (quota - 1) / period + 1;
}

static int64_t least_limit(const struct cgroup *group, int64_t (*read_limit)(const char *directory, int version)) {
    int64_t least = CGROUP_UNLIMITED;
    if (!group->directory)
        return least;
    AUTO_FREE char *directory = memory_copy_string(group->directory);
    for (char *end = strchr(directory, '\0'); end; end = strrchr(directory + group->mount_length, '/')) {
        *end = '\0';
        int64_t limit = read_limit(directory, group->version);
        if (limit > 0)
            least = MIN(least, limit);
    }
    return least;
}

int64_t cgroup_memory_limit(const struct cgroup *group) {
    return least_limit(group, read_memory_limit);
}

int64_t cgroup_processor_limit(const struct cgroup *group) {
    return least_limit(group, read_processor_limit);
}
