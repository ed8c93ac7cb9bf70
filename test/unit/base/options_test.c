#include "merapi/base/options.h"

#include <stdlib.h>
#include <string.h>

#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "test/unit/base/fixtures.h"

static const char *printed; /* By the last parse. */

/* The options are separated by spaces. */
static bool parse(const char *line) {
    AUTO_FREE char *copy = memory_copy_string(line);
    const char *strings[32];
    size_t count = 0;
    for (char *rest = *line ? copy : NULL; rest;)
        strings[count++] = strsep(&rest, " ");
    capture_begin();
    bool parsed = options_parse(count, strings, false);
    printed = capture_end();
    return parsed;
}

static void parse_silently(const char *line) {
    bool parsed = parse(line);
    assert_string_equal(printed, "");
    assert_true(parsed);
}

static void assert_refused(const char *line, const char *explanation) {
    assert_false(parse(line));
    assert_contains(printed, explanation);
}

TEST(the_defaults_are_mixed_mode_and_g1) {
    parse_silently("");
    assert_int_equal(options.execution_mode, EXECUTION_MIXED);
    assert_true(flags.use_g1_gc && !flags.use_serial_gc && options.finalization_enabled);
    assert_false(FLAG_IS_SET(use_parallel_gc) || FLAG_IS_SET(max_heap_size));
}

TEST(sizes_take_units_in_either_case) {
    parse_silently("-Xms65536k -Xmx1G -Xmn32M -Xss262145 -XX:MaxRAM=1t -XX:TLABSize=0x1000 -XX:MaxRAMPercentage=62.5");
    assert_int_equal(flags.initial_heap_size, 64 * MB);
    assert_int_equal(flags.min_heap_size, 64 * MB);
    assert_int_equal(flags.max_heap_size, GB);
    assert_int_equal(flags.new_size, 32 * MB);
    assert_int_equal(flags.max_new_size, 32 * MB);
    assert_int_equal(flags.thread_stack_size, 257);
    assert_int_equal(flags.max_ram, KB * GB);
    assert_int_equal(flags.tlab_size, 4 * KB);
    assert_true(flags.max_ram_percentage == 62.5);
}

TEST(the_last_option_wins) {
    parse_silently("-Xmx1k -Xmx64m -Da=1 -Db -Da=2=3 -Xint -Xcomp -XX:+UseG1GC -XX:-UseG1GC -XX:+UseSerialGC");
    assert_int_equal(flags.max_heap_size, 64 * MB);
    assert_string_equal(options_get_property("a"), "2=3");
    assert_string_equal(options_get_property("b"), "");
    assert_int_equal(options.properties.count, 2);
    assert_int_equal(options.execution_mode, EXECUTION_COMPILED);
    assert_true(flags.use_serial_gc && !flags.use_parallel_gc);
}

TEST(tier_zero_means_the_interpreter) {
    parse_silently("-XX:TieredStopAtLevel=0");
    assert_int_equal(options.execution_mode, EXECUTION_INTERPRETED);
}

TEST(a_bad_option_is_named_with_its_fault) {
    assert_refused("-XX:+NoSuchOption", "Unrecognized VM option 'NoSuchOption'\n");
    assert_refused("-Xnonsense", "-Xnonsense: Unrecognized option");
    assert_refused("-XX:NewRatio=two", "NewRatio takes a whole number");
    assert_refused("-XX:MaxInlineLevel=deep", "MaxInlineLevel takes a whole number");
    assert_refused("-XX:MaxRAMPercentage=nan", "MaxRAMPercentage takes a number");
    assert_refused("-XX:MaxTenuringThreshold=99", "must be from 0 to 16");
    assert_refused("-XX:MaxHeapSize=-1", "must be from 0");
    assert_refused("-Xmx", "-Xmx: Invalid size");
    assert_refused("-Xmx512mb", "-Xmx512mb: Invalid size");
    assert_refused("-Xmx99999999999g", "Invalid size");
    assert_refused("-Xmx1k", "Too small maximum heap");
    assert_refused("-Xms1k", "Too small initial heap");
    assert_refused("-Xms128m -Xmx64m", "initial heap size (-Xms, 131072k) is above");
    assert_refused("-Xss1k", "at least 136k");
    assert_refused("-Xss2g", "at most 1g");
    assert_refused("-Xlog:nosuchtag", "Invalid log tag 'nosuchtag'");
    assert_refused("--finalization=maybe", "enabled or disabled");
    assert_refused("--patch-module=java.base", "Missing '='");
    assert_refused("-javaagent:a.jar", "cannot load agents");
}

TEST(a_near_miss_gets_the_right_spelling_or_form) {
    assert_refused("-XX:SurvivorRation=8", "Did you mean '-XX:SurvivorRatio=8'?");
    assert_refused("-XX:-UserTLAB", "Did you mean '-XX:-UseTLAB'?");
    assert_refused("-XX:MaxGCPauseMilis=100", "Did you mean '-XX:MaxGCPauseMillis=100'?");
    assert_refused("-XX:MaxPermsize=64m", "Did you mean '-XX:MaxPermSize=64m'?");
    assert_refused("-XX:+ParallelGCThreads", "Did you mean '-XX:ParallelGCThreads=<value>'?");
    assert_refused("-XX:PrintCommandLineFlags", "Did you mean '-XX:+PrintCommandLineFlags'?");
    assert_refused("-XX:UseTLAB=false", "Did you mean '-XX:-UseTLAB'?");
}

TEST(exactly_one_collector_of_those_there_are_runs) {
    assert_refused("-XX:+UseZGC", "-XX:+UseZGC. Its collectors are -XX:+UseG1GC (the default), -XX:+UseConcMarkSweep");
    assert_refused("-XX:+IgnoreUnrecognizedVMOptions -XX:+UseZGC", "-XX:+UseZGC");
    assert_refused("-XX:+UseSerialGC -XX:+UseParallelGC", "Choose one collector");
    assert_refused("-XX:+UseConcMarkSweepGC -XX:+UseG1GC", "Choose one collector");
    assert_refused("-XX:+UseParNewGC -XX:+UseParallelGC", "-XX:+UseParNewGC goes alone, or with");
    assert_refused("-XX:-UseG1GC -XX:-UseSerialGC -XX:-UseParallelGC", "Every collector is turned off");
    parse_silently("-XX:-UseG1GC");
    assert_true(flags.use_serial_gc);
    parse_silently("-XX:+UseConcMarkSweepGC");
    assert_true(flags.use_par_new_gc);
    parse_silently("-XX:+UseParNewGC");
    assert_false(flags.use_g1_gc);
}

TEST(options_without_effect_share_one_line) {
    assert_true(parse("-XX:+UseNUMA -Xmx8m -XX:MaxInlineLevel=15 -XX:-UseCompressedOops -XX:+UseCompactObjectHeaders"));
    assert_string_equal(printed, "Merapi warning: these options have no effect: -XX:+UseNUMA -XX:MaxInlineLevel=15 "
                                 "-XX:-UseCompressedOops\n");
    assert_true(flags.use_compressed_oops);
}

TEST(unknown_options_can_be_ignored_from_any_position) {
    parse_silently("-XX:+NoSuchOption -Xnonsense -XX:+IgnoreUnrecognizedVMOptions");
    assert_true(options_parse(2, (const char *[]){"-Xnonsense", "_mine"}, true));
}

TEST(module_options_become_properties) {
    parse_silently("--add-modules=a --add-opens=m/p=n --add-modules=b --module-path=x --module-path=y "
                   "--patch-module=m=p:q -Xbootclasspath/a:c -Xbootclasspath/a:d -Dcom.sun.management.jmxremote "
                   "-XX:MaxDirectMemorySize=1k -Djdk.module.main=m");
    assert_string_equal(options_get_property("jdk.module.addmods.0"), "a");
    assert_string_equal(options_get_property("jdk.module.addmods.1"), "b");
    assert_string_equal(options_get_property("jdk.module.addmods.2"), "jdk.management.agent");
    assert_string_equal(options_get_property("jdk.module.addopens.0"), "m/p=n");
    assert_string_equal(options_get_property("jdk.module.path"), "y");
    assert_string_equal(options_get_property("jdk.module.patch.0"), "m=p:q");
    assert_string_equal(options_get_property("jdk.module.main"), "m");
    assert_string_equal(options_get_property("jdk.boot.class.path.append"), "c:d");
    assert_string_equal(options_get_property("sun.nio.MaxDirectMemorySize"), "1024");
    assert_string_equal(options.patch_modules.items[0].module, "m");
    assert_string_equal(options.patch_modules.items[0].path, "p:q");

    assert_true(parse("-Djdk.module.addmods.0=a"));
    assert_null(options_get_property("jdk.module.addmods.0"));
}

TEST(input_arguments_leave_out_what_the_launcher_adds) {
    parse_silently("-Djava.class.path=. -Xint exit -Dsun.java.command=Main -Dsun.java.launcher=SUN_STANDARD");
    assert_int_equal(options.vm_arguments.count, 1);
    assert_string_equal(options.vm_arguments.items[0], "-Xint");
}

TEST(the_closest_assertion_directive_decides) {
    parse_silently("-ea -ea:a.b.C -da:a.b... -ea:a... -da:... -ea:java.util... -ea:x.Y -da:x.Y");
    assert_true(options_assertions_enabled("a/b/C", false));
    assert_false(options_assertions_enabled("a/b/c/D", false));
    assert_true(options_assertions_enabled("a/bc/D", false));
    assert_false(options_assertions_enabled("Main", false));
    assert_false(options_assertions_enabled("x.Y", false));
    assert_true(options_assertions_enabled("x.Z", false));
    assert_true(options_assertions_enabled("java/util/List", true));
    assert_false(options_assertions_enabled("java/lang/String", true));
}

TEST(sources_apply_in_their_order) {
    write_file("settings", "NewRatio=3 SurvivorRatio=3 TargetSurvivorRatio=3 CollectEvery=3 -UseTLAB");
    setenv("JAVA_TOOL_OPTIONS", "-XX:SurvivorRatio=4 -XX:TargetSurvivorRatio=4 -XX:CollectEvery=4", true);
    setenv("_JAVA_OPTIONS", " -XX:CollectEvery=6 ", true);
    bool parsed = parse("-XX:TargetSurvivorRatio=5 -XX:CollectEvery=5 -XX:Flags=settings");
    unsetenv("JAVA_TOOL_OPTIONS");
    unsetenv("_JAVA_OPTIONS");
    assert_true(parsed);
    assert_contains(printed, "Picked up JAVA_TOOL_OPTIONS: -XX:SurvivorRatio=4");
    assert_int_equal(flags.new_ratio, 3);
    assert_int_equal(flags.survivor_ratio, 4);
    assert_int_equal(flags.target_survivor_ratio, 5);
    assert_int_equal(flags.collect_every, 6);
    assert_false(flags.use_tlab);
    assert_int_equal(flag_origin(FLAG(survivor_ratio)), FLAG_ORIGIN_ENVIRONMENT);
}

TEST(an_options_file_may_have_quotes_comments_and_crlf) {
    write_file("options", "\xef\xbb\xbf# it's tuned\r\n-Xmx32m\r\n-Dpath=\"a b\"'\"'\r\n");
    parse_silently("-Xmx8m -XX:VMOptionsFile=options");
    assert_int_equal(flags.max_heap_size, 32 * MB);
    assert_string_equal(options_get_property("path"), "a b\"");

    assert_refused("-XX:VMOptionsFile=missing", "'missing': No such file");
    write_file("options", "-Da='b");
    assert_refused("-XX:VMOptionsFile=options", "Unmatched quote in options");
    write_file("options", "-XX:VMOptionsFile=options");
    assert_refused("-XX:VMOptionsFile=options", "may not name another");
}

TEST(classic_gc_flags_write_to_the_gc_log_file) {
    parse_silently("-XX:+PrintGCDetails -Xloggc:gc.log -XX:+PrintGCDateStamps -XX:+PrintTenuringDistribution");
    log_trace(LOG_GC_AGE, "ages");
    assert_matches(read_file("gc.log"), "^\\[[0-9-]+T[^]]+\\]\\[[0-9.]+s\\]\\[trace\\]\\[gc,age\\] ages\n$");
    assert_true(log_enabled(LOG_GC_HEAP, LOG_LEVEL_INFO));
    parse_silently("-verbose:gc -verbose:class");
    assert_true(log_enabled(LOG_GC, LOG_LEVEL_INFO) && log_enabled(LOG_CLASS_LOAD, LOG_LEVEL_INFO));
    assert_false(log_enabled(LOG_GC_HEAP, LOG_LEVEL_INFO));
}

TEST(flags_print_in_hotspots_format) {
    parse_silently("-Xmx64m -XX:-UseTLAB -XX:ErrorFile=crash.log");
    FLAG_SET_ERGONOMIC(max_heap_size, 66 * MB);
    TEXT(line);
    flags_append_command_line(&line);
    assert_string_equal(text_string(&line),
                        "-XX:ErrorFile=crash.log -XX:MaxHeapSize=69206016 -XX:+UseG1GC -XX:-UseTLAB \n");
    TEXT(table);
    flags_append_final(&table);
    assert_matches(text_string(&table), "\n   size_t MaxHeapSize +"
                                        "= 69206016 +\\{product\\} \\{command line\\}\n");
}

TEST(every_number_in_range_reads_back_and_no_other_is_taken) {
    for (int round = 0; round < 500; round++) {
        int number = (int)random_below(140) - 20;
        AUTO_FREE char *option = memory_format("-XX:TargetSurvivorRatio=%d", number);
        bool in_range = number >= 0 && number <= 100;
        assert_int_equal(parse(option), in_range);
        assert_int_equal(flags.target_survivor_ratio, in_range ? number : 50);
    }
}

TEST(one_wrong_letter_in_any_flag_gets_a_suggestion) {
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        AUTO_FREE char *option = memory_format("-XX:%s", flag_table[i].name);
        option[strlen("-XX:") + random_below(strlen(flag_table[i].name))] = '_';
        assert_refused(option, flag_table[i].name);
    }
}

int main(void) {
    unsetenv("JAVA_TOOL_OPTIONS");
    unsetenv("_JAVA_OPTIONS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_are_mixed_mode_and_g1),
        cmocka_unit_test(sizes_take_units_in_either_case),
        cmocka_unit_test(the_last_option_wins),
        cmocka_unit_test(tier_zero_means_the_interpreter),
        cmocka_unit_test(a_bad_option_is_named_with_its_fault),
        cmocka_unit_test(a_near_miss_gets_the_right_spelling_or_form),
        cmocka_unit_test(exactly_one_collector_of_those_there_are_runs),
        cmocka_unit_test(options_without_effect_share_one_line),
        cmocka_unit_test(unknown_options_can_be_ignored_from_any_position),
        cmocka_unit_test(module_options_become_properties),
        cmocka_unit_test(input_arguments_leave_out_what_the_launcher_adds),
        cmocka_unit_test(the_closest_assertion_directive_decides),
        FOLDER_TEST(sources_apply_in_their_order),
        FOLDER_TEST(an_options_file_may_have_quotes_comments_and_crlf),
        FOLDER_TEST(classic_gc_flags_write_to_the_gc_log_file),
        cmocka_unit_test(flags_print_in_hotspots_format),
        cmocka_unit_test(every_number_in_range_reads_back_and_no_other_is_taken),
        cmocka_unit_test(one_wrong_letter_in_any_flag_gets_a_suggestion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
