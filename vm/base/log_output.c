/* Decorating log lines, writing them, and rotating files. Each line is one write, so nothing waits in a buffer when
 * the VM dies. The file being written keeps its name, and older ones are NAME.0, NAME.1 and so on, in a ring. */
#include "vm/base/log_output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "merapi/base/memory.h"
#include "merapi/base/os.h"

static void append_date(struct text *text, const char *format, const struct tm *date) {
    char buffer[64];
    text_append_bytes(text, buffer, strftime(buffer, sizeof buffer, format, date));
}

static void append_iso_time(struct text *text, struct tm *(*convert)(const time_t *seconds, struct tm *date)) {
    int64_t millis = os_wall_millis();
    time_t seconds = millis / 1000;
    struct tm date;
    convert(&seconds, &date);
    append_date(text, "%Y-%m-%dT%H:%M:%S", &date);
    text_printf(text, ".%03d", (int)(millis % 1000));
    append_date(text, "%z", &date);
}

static void append_hostname(struct text *text) {
    struct utsname names;
    uname(&names);
    text_append(text, names.nodename);
}

static void append_decoration(struct text *line, enum log_decorator decorator, const struct log_message *message) {
    switch (decorator) {
    case LOG_DECORATOR_TIME:
        append_iso_time(line, localtime_r);
        break;
    case LOG_DECORATOR_UTC_TIME:
        append_iso_time(line, gmtime_r);
        break;
    case LOG_DECORATOR_UPTIME: {
        int64_t millis = os_uptime_nanos() / NANOS_PER_MILLI;
        text_printf(line, "%" PRId64 ".%03" PRId64 "s", millis / 1000, millis % 1000);
        break;
    }
    case LOG_DECORATOR_TIME_MILLIS:
        text_printf(line, "%" PRId64 "ms", os_wall_millis());
        break;
    case LOG_DECORATOR_UPTIME_MILLIS:
        text_printf(line, "%" PRId64 "ms", os_uptime_nanos() / NANOS_PER_MILLI);
        break;
    case LOG_DECORATOR_TIME_NANOS:
        text_printf(line, "%" PRId64 "ns", os_nanos());
        break;
    case LOG_DECORATOR_UPTIME_NANOS:
        text_printf(line, "%" PRId64 "ns", os_uptime_nanos());
        break;
    case LOG_DECORATOR_HOSTNAME:
        append_hostname(line);
        break;
    case LOG_DECORATOR_PID:
        text_printf(line, "%d", getpid());
        break;
    case LOG_DECORATOR_TID:
        text_printf(line, "%d", gettid());
        break;
    case LOG_DECORATOR_LEVEL:
        text_append(line, message->level);
        break;
    case LOG_DECORATOR_TAGS:
        text_append(line, message->tags);
        break;
    case LOG_DECORATOR_COUNT:
        UNREACHABLE();
    }
}

static void append_decorations(struct text *line, struct log_output *output, const struct log_message *message) {
    for (enum log_decorator decorator = 0; decorator < LOG_DECORATOR_COUNT; decorator++) {
        if (!(output->decorators & 1U << decorator))
            continue;
        text_append_char(line, '[');
        size_t start = line->length;
        append_decoration(line, decorator, message);
        size_t width = line->length - start;
        output->widths[decorator] = MAX(output->widths[decorator], width);
        text_printf(line, "%*s]", (int)(output->widths[decorator] - width), "");
    }
    if (output->decorators)
        text_append_char(line, ' ');
}

static void append_folded(struct text *line, const char *text) {
    for (; *text; text++) {
        if (*text == '\n' || *text == '\\')
            text_append(line, *text == '\n' ? "\\n" : "\\\\");
        else
            text_append_char(line, *text);
    }
}

/* Replaces %p, %t and %hn by the process id, the time and the host's name. */
static char *expand_path(const char *name) {
    struct text path = {0};
    while (*name) {
        if (strncmp(name, "%p", 2) == 0) {
            text_printf(&path, "%d", getpid());
            name += 2;
        } else if (strncmp(name, "%t", 2) == 0) {
            time_t now = time(NULL);
            struct tm date;
            append_date(&path, "%Y-%m-%d_%H-%M-%S", localtime_r(&now, &date));
            name += 2;
        } else if (strncmp(name, "%hn", 3) == 0) {
            append_hostname(&path);
            name += 3;
        } else {
            text_append_char(&path, *name++);
        }
    }
    return text_take(&path);
}

static char *archive_path(const struct log_output *output, uint64_t number) {
    int digits = snprintf(NULL, 0, "%" PRIu64, output->rotation.count - 1);
    return memory_format("%s.%0*" PRIu64, output->path, digits, number);
}

/* Where an earlier run left the ring: the first number that is unused, or else the oldest file's. */
static uint64_t find_next_archive(const struct log_output *output) {
    uint64_t oldest = 0;
    int64_t oldest_nanos = INT64_MAX;
    for (uint64_t number = 0; number < output->rotation.count; number++) {
        AUTO_FREE char *path = archive_path(output, number);
        struct stat status;
        if (stat(path, &status) != 0)
            return number;
        int64_t nanos = status.st_mtim.tv_sec * NANOS_PER_SECOND + status.st_mtim.tv_nsec;
        if (nanos < oldest_nanos) {
            oldest = number;
            oldest_nanos = nanos;
        }
    }
    return oldest;
}

static bool archive(struct log_output *output) {
    AUTO_FREE char *path = archive_path(output, output->next_archive);
    output->next_archive = (output->next_archive + 1) % output->rotation.count;
    return rename(output->path, path) == 0;
}

static int open_path(const char *path, int more_flags) {
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | more_flags, 0666);
}

/* When it fails, lines go on into the file that is open, and the next attempt is one file size later. */
static void rotate(struct log_output *output) {
    output->written = 0;
    bool moved_away = archive(output) || errno == ENOENT;
    int descriptor = moved_away ? open_path(output->path, 0) : -1;
    if (descriptor < 0) {
        fprintf(stderr, "Merapi warning: could not rotate the log file '%s': %s\n", output->path, strerror(errno));
        return;
    }
    close(output->descriptor);
    output->descriptor = descriptor;
}

static int open_first_file(struct log_output *output) {
    struct stat status;
    bool exists = lstat(output->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) { /* A pipe, a device or a link such as /dev/stdout must stay in place. */
        output->rotation.count = 0;
        return open_path(output->path, 0);
    }
    if (output->rotation.count == 0)
        return open_path(output->path, O_TRUNC);
    output->next_archive = find_next_archive(output);
    if (exists)
        archive(output); /* If the folder forbids that, the earlier run's lines stay, with ours after them. */
    return open_path(output->path, 0);
}

struct log_output *log_output_open_file(const char *name, struct log_file_options rotation, struct text *error) {
    struct log_output file = {.decorators = LOG_DEFAULT_DECORATORS, .path = expand_path(name), .rotation = rotation};
    file.descriptor = open_first_file(&file);
    if (file.descriptor < 0) {
        text_printf(error, "Could not open the log file '%s': %s", file.path, strerror(errno));
        memory_free(file.path);
        return NULL;
    }
    file.name = memory_copy_string(name);
    memset(file.thresholds, LOG_LEVEL_OFF, sizeof file.thresholds);
    return memcpy(memory_allocate(sizeof file), &file, sizeof file);
}

void log_output_close_file(struct log_output *output) {
    close(output->descriptor);
    memory_free(output->name);
    memory_free(output->path);
    memory_free(output);
}

void log_output_write(struct log_output *output, const struct log_message *message) {
    TEXT(line);
    append_decorations(&line, output, message);
    if (output->folds_lines)
        append_folded(&line, message->text);
    else
        text_append(&line, message->text);
    text_append_char(&line, '\n');

    for (size_t done = 0; done < line.length;) {
        ssize_t length = TEMP_FAILURE_RETRY(write(output->descriptor, line.bytes + done, line.length - done));
        if (length <= 0)
            return; /* A full disk or a closed pipe loses log lines; it does not stop the program. */
        done += length;
    }
    output->written += line.length;
    if (output->rotation.count > 0 && output->rotation.size > 0 && output->written >= output->rotation.size)
        rotate(output);
}
