/* The limits on cores and memory that control groups set, read from a made-up tree of /proc and /sys. */
#include "base/os/cgroup.h"
#include "support/lab.h"

static void write_under_root(const char *folder, const char *name, const char *text)
{
    make_folder(text_of("root/%s", folder));
    write_file(text_of("root/%s/%s", folder, name), text);
}

TEST(version_2_limits_come_from_the_own_group_and_its_parents)
{
    write_under_root("proc/self", "cgroup", "0::/slurm/job/task\n");
    write_under_root("proc/self", "mountinfo",
                     "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                     "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    write_under_root("sys/fs/cgroup/slurm/job/task", "cpu.max", "250000 100000\n");
    write_under_root("sys/fs/cgroup/slurm/job/task", "memory.max", "max\n");
    write_under_root("sys/fs/cgroup/slurm/job", "cpu.max", "max 100000\n");
    write_under_root("sys/fs/cgroup/slurm/job", "memory.max", "5000000000\n");
    write_under_root("sys/fs/cgroup/slurm", "cpu.max", "800000 100000\n");
    write_under_root("sys/fs/cgroup/slurm", "memory.max", "9000000000\n");
    write_under_root("sys/fs/cgroup/slurm/other", "memory.max", "1000\n");

    ck_assert_int_eq(cv_cgroup_cores("root").amount, 3);
    ck_assert_int_eq(cv_cgroup_memory("root").amount, 5000000000);
}

/* As in a container that sees the host's names for its groups, but has only its own part mounted. */
TEST(version_1_limits_come_from_each_controllers_mount)
{
    write_under_root("proc/self", "cgroup",
                     "5:cpuset:/\n"
                     "4:cpuacct,cpu:/docker/1f3/inner\n"
                     "3:memory:/docker/1f3\n"
                     "0::/\n");
    write_under_root("proc/self", "mountinfo",
                     "31 22 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
                     "32 22 0:28 /docker/1f3 /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
                     "33 22 0:29 /docker/1f3 /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
                     "34 22 0:30 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n");
    write_under_root("sys/fs/cgroup/cpu,cpuacct/inner", "cpu.cfs_quota_us", "-1\n");
    write_under_root("sys/fs/cgroup/cpu,cpuacct/inner", "cpu.cfs_period_us", "100000\n");
    write_under_root("sys/fs/cgroup/cpu,cpuacct", "cpu.cfs_quota_us", "100000\n");
    write_under_root("sys/fs/cgroup/cpu,cpuacct", "cpu.cfs_period_us", "50000\n");
    write_under_root("sys/fs/cgroup/memory", "memory.limit_in_bytes", "268435456\n");

    ck_assert_int_eq(cv_cgroup_cores("root").amount, 2);
    ck_assert_int_eq(cv_cgroup_memory("root").amount, 268435456);
}

TEST(a_system_without_cgroups_has_no_limits)
{
    ck_assert_int_eq(cv_cgroup_cores("root").amount, 0);
    ck_assert_int_eq(cv_cgroup_memory("root").amount, 0);
}
