#include "merapi/base/log.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "merapi/base/memory.h"
#include "test/unit/base/fixtures.h"

static void configure(const char *specification) {
    TEXT(error);
    if (!log_configure(specification, &error))
        fail_msg("%s", text_string(&error));
}

static void configure_afresh(const char *specification) {
    log_reset();
    configure(specification);
}

TEST(only_warnings_show_by_default) {
    log_reset();
    int evaluations = 0;
    capture_begin();
    log_info(LOG_GC, "%d", ++evaluations);
    log_warning(LOG_GC_HEAP, "%d left", 3);
    assert_matches(capture_end(), "^\\[[0-9]+\\.[0-9]{3}s\\]\\[warning\\]\\[gc,heap\\] 3 left\n$");
    assert_int_equal(evaluations, 0);
}

TEST(a_selection_takes_exact_tags_unless_it_has_a_star) {
    configure_afresh("gc");
    assert_true(log_enabled(LOG_GC, LOG_LEVEL_INFO));
    assert_false(log_enabled(LOG_GC, LOG_LEVEL_DEBUG) || log_enabled(LOG_GC_HEAP, LOG_LEVEL_INFO));
    configure_afresh("GC*=Debug,heap+gc=off");
    assert_true(log_enabled(LOG_GC_AGE, LOG_LEVEL_DEBUG) && log_enabled(LOG_GC_HEAP_EXIT, LOG_LEVEL_DEBUG));
    assert_false(log_enabled(LOG_GC_HEAP, LOG_LEVEL_ERROR) || log_enabled(LOG_SAFEPOINT, LOG_LEVEL_INFO));
    configure_afresh("");
    assert_true(log_enabled(LOG_SAFEPOINT, LOG_LEVEL_INFO));
    configure("disable");
    assert_false(log_enabled(LOG_SAFEPOINT, LOG_LEVEL_ERROR));
}

TEST(every_set_can_be_selected_by_its_own_tags) {
#define AS_TAGS(name, tags) tags,
    const char *const set_tags[] = {FOR_EACH_LOG_SET(AS_TAGS)};
    for (enum log_set set = 0; set < LOG_SET_COUNT; set++) {
        AUTO_FREE char *selection = memory_copy_string(set_tags[set]);
        for (char *letter = selection; *letter; letter++)
            *letter = *letter == ',' ? '+' : *letter;
        configure_afresh(selection);
        for (enum log_set other = 0; other < LOG_SET_COUNT; other++)
            assert_int_equal(log_enabled(other, LOG_LEVEL_INFO), other == set);
    }
}

TEST(decorations_keep_their_order_and_their_widest_width) {
    configure_afresh("gc*:stderr:tags,l");
    capture_begin();
    log_info(LOG_GC_HEAP, "one");
    log_info(LOG_GC, "two");
    assert_string_equal(capture_end(), "[info][gc,heap] one\n[info][gc     ] two\n");
}

TEST(every_decorator_has_hotspots_form) {
    configure_afresh("gc::t,utc,u,tm,um,tn,un,hn,p,ti,l,tg");
    capture_begin();
    log_info(LOG_GC, "x");
    assert_matches(capture_end(),
                   "^(\\[[0-9-]{10}T[0-9:]{8}\\.[0-9]{3}[+-][0-9]{4}\\]){2}\\[[0-9.]+s\\]"
                   "(\\[[0-9]+ms\\]){2}(\\[[0-9]+ns\\]){2}\\[[^]]*\\](\\[[0-9]+\\]){2}\\[info\\]\\[gc\\] x\n$");
}

TEST(each_file_gets_its_own_selection) {
    configure_afresh("gc:file=\"a:b %p.log\":none");
    configure("safepoint:plain.log:none:foldmultilines=true");
    log_info(LOG_GC, "pause");
    log_info(LOG_SAFEPOINT, "two\nlines");
    AUTO_FREE char *path = memory_format("a:b %d.log", getpid());
    assert_string_equal(read_file(path), "pause\n");
    assert_string_equal(read_file("plain.log"), "two\\nlines\n");
}

TEST(full_files_rotate_in_a_ring) {
    configure_afresh("gc:file=gc.log:none:filecount=2,filesize=1K");
    for (int i = 0; i < 7; i++)
        log_info(LOG_GC, "%-600d", i);
    assert_matches(read_file("gc.log.1"), "^2 +\n3 +\n$");
    assert_matches(read_file("gc.log.0"), "^4 +\n5 +\n$");
    assert_matches(read_file("gc.log"), "^6 +\n$");
    assert_int_not_equal(access("gc.log.2", F_OK), 0);
}

TEST(an_earlier_runs_file_is_kept_unless_rotation_is_off) {
    write_file("gc.log", "earlier\n");
    write_file("gc.log.00", "earliest\n");
    configure_afresh("gc:gc.log::filecount=20");
    assert_string_equal(read_file("gc.log.01"), "earlier\n");
    write_file("gc.log", "earlier\n");
    configure_afresh("gc:gc.log::filecount=0");
    assert_string_equal(read_file("gc.log"), "");
}

TEST(a_link_is_written_through_and_never_moved) {
    write_file("target", "");
    assert_int_equal(symlink("target", "link"), 0);
    configure_afresh("gc:link:none:filesize=1");
    log_info(LOG_GC, "one");
    log_info(LOG_GC, "two");
    assert_string_equal(read_file("target"), "one\ntwo\n");
}

TEST(a_bad_specification_names_its_fault_and_changes_nothing) {
    const char *const cases[][2] = {
        {"gc,nosuchtag", "tag 'nosuchtag'"},
        {"gc,", "tag ''"},
        {"gc=loud", "level 'loud'"},
        {"gc::colour", "decorator 'colour'"},
        {"gc:gc.log::filesize=big", "option 'filesize=big'"},
        {"gc:gc.log::filecount=1001", "option 'filecount=1001'"},
        {"gc:stdout::filecount=2", "not to 'stdout'"},
        {"gc:file=\"gc.log", "Unmatched quote"},
        {"gc:missing/gc.log", "'missing/gc.log': No such file"},
    };
    log_reset();
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        TEXT(error);
        assert_false(log_configure(cases[i][0], &error));
        assert_contains(text_string(&error), cases[i][1]);
        assert_false(log_enabled(LOG_GC, LOG_LEVEL_INFO));
    }
}

TEST(any_mix_of_the_syntax_is_applied_or_explained) {
    const char *const pieces[] = {"gc", "heap", "all", "+", "*", "=", ",", ":", ":", "\"", "file=", "off", "u", "%"};
    bool explained = true;
    capture_begin();
    for (int round = 0; round < 3000; round++) {
        TEXT(specification);
        TEXT(error);
        for (uint64_t count = random_below(8); count > 0; count--)
            text_append(&specification, pieces[random_below(ARRAY_LENGTH(pieces))]);
        log_reset();
        bool applied = log_configure(text_string(&specification), &error);
        explained &= applied == (error.length == 0);
    }
    capture_end();
    assert_true(explained);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_warnings_show_by_default),
        cmocka_unit_test(a_selection_takes_exact_tags_unless_it_has_a_star),
        cmocka_unit_test(every_set_can_be_selected_by_its_own_tags),
        cmocka_unit_test(decorations_keep_their_order_and_their_widest_width),
        cmocka_unit_test(every_decorator_has_hotspots_form),
        FOLDER_TEST(each_file_gets_its_own_selection),
        FOLDER_TEST(full_files_rotate_in_a_ring),
        FOLDER_TEST(an_earlier_runs_file_is_kept_unless_rotation_is_off),
        FOLDER_TEST(a_link_is_written_through_and_never_moved),
        FOLDER_TEST(a_bad_specification_names_its_fault_and_changes_nothing),
        FOLDER_TEST(any_mix_of_the_syntax_is_applied_or_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
