#include "test/unit/base/fixtures.h"

#include <ftw.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "merapi/base/memory.h"

uint64_t random_below(uint64_t bound) {
    static unsigned short seed[3] = {2, 9, 30};
    return (uint64_t)nrand48(seed) % bound;
}

int enter_temporary_folder(void **state) {
    char *path = memory_copy_string(P_tmpdir "/merapi test XXXXXX");
    *state = path;
    return mkdtemp(path) ? chdir(path) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status;
    (void)kind;
    (void)position;
    return remove(path);
}

int leave_temporary_folder(void **state) {
    AUTO_FREE char *path = *state;
    return chdir("/") == 0 ? nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : -1;
}

void write_file(const char *path, const char *content) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *folder = memory_copy_substring(path, slash - path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(content, file);
    assert_int_equal(fclose(file), 0);
}

const char *read_file(const char *path) {
    static struct text content;
    text_truncate(&content, 0);
    assert_true(text_append_file(&content, path));
    return text_string(&content);
}

static int capture_file;
static int saved_output;
static int saved_error;

static void redirect(int output, int error) {
    fflush(NULL);
    dup2(output, STDOUT_FILENO);
    dup2(error, STDERR_FILENO);
}

void capture_begin(void) {
    capture_file = memfd_create("capture", 0);
    saved_output = dup(STDOUT_FILENO);
    saved_error = dup(STDERR_FILENO);
    redirect(capture_file, capture_file);
}

const char *capture_end(void) {
    redirect(saved_output, saved_error);
    AUTO_FREE char *path = memory_format("/proc/self/fd/%d", capture_file);
    const char *captured = read_file(path);
    close(capture_file);
    close(saved_output);
    close(saved_error);
    return captured;
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

void assert_matches(const char *text, const char *extended_regex) {
    regex_t regex;
    assert_int_equal(regcomp(&regex, extended_regex, REG_EXTENDED | REG_NOSUB), 0);
    int status = regexec(&regex, text, 0, NULL, 0);
    regfree(&regex);
    if (status != 0)
        fail_msg("\"%s\" does not match \"%s\"", text, extended_regex);
}

void assert_aborts(void (*function)(void), const char *message) {
    capture_begin();
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        function();
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_contains(capture_end(), message);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}
