/* What the base layer's tests share: cmocka, a seeded generator, a temporary folder, and ways to watch a process. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "merapi/base/text.h"

/* Declares a test; its name is the claim that it checks. */
#define TEST(name) static void name(__attribute__((__unused__)) void **state)

/* The same numbers in every run. */
uint64_t random_below(uint64_t bound);

/* A setup and a teardown that make the test run in an empty folder of its own. */
int enter_temporary_folder(void **state);
int leave_temporary_folder(void **state);
#define FOLDER_TEST(name) cmocka_unit_test_setup_teardown(name, enter_temporary_folder, leave_temporary_folder)

void write_file(const char *path, const char *content); /* Makes the folders on the way. */
const char *read_file(const char *path);                /* Valid until the next read or capture. */

/* Collects standard output and standard error. The result is valid until the next read or capture. */
void capture_begin(void);
const char *capture_end(void);

void assert_contains(const char *text, const char *part);
void assert_matches(const char *text, const char *extended_regex);
/* Runs the function in a child process, which must abort with the message. */
void assert_aborts(void (*function)(void), const char *message);
