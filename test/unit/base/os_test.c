/* Virtual memory, and limits. The cgroup trees are folders that the tests make. */
#include "merapi/base/os.h"

#include <sched.h>

#include "merapi/base/flags.h"
#include "merapi/base/memory.h"
#include "test/unit/base/fixtures.h"
#include "vm/base/cgroup.h"

TEST(a_reservation_never_replaces_another) {
    char *start = os_reserve(NULL, MB);
    assert_non_null(start);
    assert_null(os_reserve(start + os_page_size(), os_page_size()));
    os_release(start, MB);
    assert_ptr_equal(os_reserve(start, MB), start);
    os_release(start, MB);
}

TEST(pages_that_were_given_back_read_as_zero) {
    char *start = os_reserve(NULL, MB);
    assert_true(os_commit(start, MB));
    start[0] = 1;
    start[MB - 1] = 2;
    os_discard(start, os_page_size());
    assert_int_equal(start[0], 0);
    assert_int_equal(start[MB - 1], 2);
    os_uncommit(start, MB);
    assert_true(os_commit(start, MB));
    assert_int_equal(start[MB - 1], 0);
    os_release(start, MB);
}

TEST(flags_override_what_the_machine_has) {
    flags.active_processor_count = 37;
    flags.max_ram = 3 * GB;
    assert_int_equal(os_processor_count(), 37);
    assert_int_equal(os_physical_memory(), 3 * GB);
    flags.use_container_support = false;
    assert_false(os_is_containerized());
    flags_reset();
}

TEST(the_processor_count_follows_affinity) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(os_processor_count(), 1);
}

static void assert_limits(const char *memberships, const char *mounts, int64_t memory, int64_t processors) {
    struct cgroup memory_group = cgroup_locate(memberships, mounts, "memory");
    struct cgroup processor_group = cgroup_locate(memberships, mounts, "cpu");
    assert_int_equal(cgroup_memory_limit(&memory_group), memory);
    assert_int_equal(cgroup_processor_limit(&processor_group), processors);
    memory_free(memory_group.directory);
    memory_free(processor_group.directory);
}

TEST(version_2_limits_are_the_least_up_to_the_mount_point) {
    const char *mounts = "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                         "30 20 0:26 / my\\040groups rw,nosuid shared:4 - cgroup2 cgroup2 rw\n";
    write_file("my groups/pod/app/memory.max", "max\n");
    write_file("my groups/pod/app/cpu.max", "max 100000\n");
    assert_limits("0::/pod/app\n", mounts, CGROUP_UNLIMITED, CGROUP_UNLIMITED);
    write_file("my groups/pod/memory.max", "536870912\n");
    write_file("my groups/pod/cpu.max", "400000 100000\n");
    write_file("my groups/pod/app/cpu.max", "150000 100000\n");
    assert_limits("0::/pod/app\n", mounts, 512 * MB, 2);
    write_file("my groups/memory.max", "268435456\n");
    assert_limits("0::/\n", mounts, 256 * MB, CGROUP_UNLIMITED);
}

TEST(version_1_controllers_win_over_an_empty_unified_tree) {
    const char *memberships = "5:cpuset:/other\n4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n0::/\n";
    const char *mounts = "31 20 0:27 / unified rw - cgroup2 cgroup2 rw\n"
                         "32 20 0:28 / cpuset rw - cgroup cgroup rw,cpuset\n"
                         "33 20 0:29 /docker/1 cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                         "34 20 0:30 /elsewhere memory rw - cgroup cgroup rw,memory\n";
    write_file("memory/memory.limit_in_bytes", "1073741824\n");
    write_file("cpu/cpu.cfs_period_us", "100000\n");
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    assert_limits(memberships, mounts, GB, CGROUP_UNLIMITED);
    write_file("cpu/cpu.cfs_quota_us", "25000\n");
    assert_limits(memberships, mounts, GB, 1);
}

TEST(missing_or_broken_cgroup_tables_give_no_limit) {
    assert_limits("", "", CGROUP_UNLIMITED, CGROUP_UNLIMITED);
    assert_limits("nonsense\n0::/a\n", " - \n1 2 - cgroup2\n1 2 - cgroup2 a b\n", CGROUP_UNLIMITED, CGROUP_UNLIMITED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reservation_never_replaces_another),
        cmocka_unit_test(pages_that_were_given_back_read_as_zero),
        cmocka_unit_test(flags_override_what_the_machine_has),
        cmocka_unit_test(the_processor_count_follows_affinity),
        FOLDER_TEST(version_2_limits_are_the_least_up_to_the_mount_point),
        FOLDER_TEST(version_1_controllers_win_over_an_empty_unified_tree),
        cmocka_unit_test(missing_or_broken_cgroup_tables_give_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
