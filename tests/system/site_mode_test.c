/* The installed task-prolog and task-epilog, under a stand-in for slurmstepd. */
#include "shell.h"

#include <stdlib.h>
#include <unistd.h>

#define SLURM "$SOURCE/tests/support/stand-in-slurm "
#define STEP "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 "
#define PROGRAM "root/libexec/peakmem/peakmem-site"
#define RECORDS "records/uid-*/*/*/"
#define AS(uid) "setpriv --reuid=" #uid " --regid=" #uid " --clear-groups "

static void install(const char *report)
{
    static int jobs;
    assert_int_equal(
        sh("rm -rf root records; sh $SOURCE/src/site/install-site $BUILD/peakmem-site '' "
           "$PWD/root $PWD/records %s",
           report)
            .status,
        0);
    setenv("HOOKS", "root/share/peakmem/slurm", 1);
    setenv("SLURM_JOB_ID", format("%d", getpid() * 100 + ++jobs), 1);
    setenv("SLURM_JOB_NAME", "model", 1);
    setenv("SLURM_JOB_NUM_NODES", "1", 1);
    setenv("SLURM_CPUS_ON_NODE", "1", 1);
    setenv("SLURM_MEM_PER_NODE", "4000", 1);
    setenv("ENVIRONMENT", "BATCH", 1);
}

static int only_request_mib(const char *output)
{
    assert_int_equal(count_of(output, "#SBATCH --mem="), 1);
    return (int)number_after(output, "--mem=");
}

/* Lets other users reach what the test has installed, and a copy of the stand-in. */
static void open_to_users(void)
{
    require(AS(54321) "true");
    sh("chmod 755 .; cp " SLURM "$BUILD/peakmem-report .");
}

TEST(a_job_gets_one_request_and_one_record_without_its_arguments)
{
    install("yes");
    struct ran ran = sh(SLURM "workload take 200 say hunter2 hold 200");
    assert_int_equal(ran.status, 0);
    assert_string_equal(ran.out, "hunter2\n");
    assert_between(only_request_mib(ran.err), 231, 260);
    struct record *record = record_from(sh("cat " RECORDS "*.json").out);
    assert_string_equal(record->tool, "model");
    assert_int_equal(record->request_basis, BASIS_MEASURED);
    assert_int_equal(sh("grep -r hunter2 records").status, 1);
    assert_string_equal(sh("find records/uid-* -perm /077").out, "");
}

TEST(a_scripts_parts_are_listed_and_recorded_without_their_arguments)
{
    install("yes");
    write_file("job", "./fit take 150 say hunter2 hold 200; workload take 50 hold 200; true");
    struct ran ran = sh("ln -s $BUILD/tests/workload fit; " SLURM "bash job");
    assert_contains(ran.err, "parts fit 15");
    assert_int_equal(record_from(sh("cat " RECORDS "*.json").out)->part_count, 2);
    assert_int_equal(sh("grep -r hunter2 records").status, 1);
}

TEST(a_step_is_named_for_its_interpreter_when_it_has_no_script)
{
    install("no");
    sh("echo 'workload hold 200' | " STEP SLURM "bash -es hunter2");
    assert_string_equal(record_from(sh("cat " RECORDS "*/*.json").out)->tool, "bash");
    assert_int_equal(sh("grep -r hunter2 records").status, 1);
}

TEST(a_job_that_was_about_right_gets_one_line)
{
    install("yes");
    struct ran ran = sh("SLURM_MEM_PER_NODE=300 " SLURM "workload take 200 hold 200");
    assert_int_equal(count_of(ran.err, "\n"), 1);
    assert_contains(ran.err, "of its 300 MiB, which is about right");
}

TEST(a_user_can_turn_it_off_and_a_site_can_keep_it_quiet)
{
    install("yes");
    assert_string_equal(sh("PEAKMEM=OFF " SLURM "true 2>&1; ls records").out, "");
    install("no");
    assert_string_equal(sh(SLURM "true 2>&1; ls " RECORDS "*.json | wc -l").out, "1\n");
    assert_between(only_request_mib(sh(SLURM "peakmem workload take 100").err), 115, 130);
}

TEST(a_job_that_uses_peakmem_is_advised_and_counted_once)
{
    install("yes");
    struct ran ran = sh(SLURM "peakmem --record=own workload take 200 hold 200");
    assert_between(only_request_mib(ran.err), 231, 270);
    assert_between(only_request_mib(sh("peakmem-report -r --by=user own records").out), 231, 270);
}

TEST(the_request_covers_a_step_on_another_node)
{
    install("yes");
    setenv("SLURM_JOB_NUM_NODES", "2", 1);
    struct job *script = start("cp $BUILD/tests/workload srun; " SLURM "./srun await");
    await_true("grep -rq '\"outside_via\":\"srun\"' records");
    struct ran step = sh("mkdir other; PEAKMEM_TMPDIR=$PWD/other " STEP SLURM
                         "env A=hunter2 workload take 200 hold 200");
    assert_string_equal(step.err, "");
    assert_between(only_request_mib(finish(script).err), 231, 260);
    assert_int_equal(sh("grep -r hunter2 records").status, 1);
    assert_string_equal(sh("peakmem-report -r --by=user -f '%%{run_count}' records").out, "1\n");
}

TEST(slurms_word_that_time_ran_out_is_heard)
{
    install("yes");
    sh("echo \"error: *** JOB $SLURM_JOB_ID ON a CANCELLED AT 1 DUE TO TIME LIMIT ***\" >said; cp "
       "said log");
    assert_lacks(sh(SLURM "true 2>>log; cat log").out, "time limit");
    struct ran ran =
        sh(SLURM "sh -c 'until ls " RECORDS "* | xargs grep -q running; do sleep 0.01; done;"
                 "cat said >&2' 2>log; cat log");
    assert_contains(ran.out, "stopped at the time limit");
    assert_int_equal(only_request_mib(ran.out), 4000);
}

TEST(the_report_reaches_a_log_that_the_epilog_was_not_given)
{
    install("yes");
    sh("sed -i '2i exec 2>/dev/null' $HOOKS/task-epilog.sh");
    assert_contains(sh(SLURM "workload hold 200 2>log; cat log").out, "--mem=100M");
}

TEST(a_job_whose_watcher_was_killed_is_reported_from_its_last_record)
{
    install("yes");
    struct job *job = start(SLURM "workload take 200 await");
    await_true("peakmem-report -r records | grep -q '>=20. MiB'");
    sh("for pid in $(pgrep -x pm-site); do grep -qzx SLURM_JOB_ID=$SLURM_JOB_ID /proc/$pid/environ "
       "&& kill -KILL $pid; done");
    assert_between(number_after(finish(job).err, "peak at least "), 200, 210);
}

TEST(a_broken_folder_costs_only_the_record)
{
    static const char *const BREAKS[] = {
        "rm -r records",
        "rm -r records; touch records",
        "mv " PROGRAM
        " real; printf '#!/bin/sh\\nHAZARDS=stuck-folder LD_PRELOAD=$BUILD/tests/hazards.so "
        "exec ./real \"$@\"' >" PROGRAM "; chmod +x " PROGRAM,
    };
    for (size_t i = 0; i < COUNT_OF(BREAKS); i++) {
        install("yes");
        sh("%s", BREAKS[i]);
        struct ran ran = sh(SLURM "workload take 100 hold 200");
        assert_int_equal(ran.status, 0);
        assert_between(only_request_mib(ran.err), 115, 130);
        assert_string_equal(sh("find records -name '*.json'").out, "");
    }
}

TEST(a_full_or_read_only_folder_costs_only_the_record)
{
    static const char *const MOUNTS[] = {"size=4k", "nr_inodes=2", "ro"};
    require("unshare -rm true");
    write_file("job", "mount -t tmpfs -o $1 full records || exit\n"
                      "(echo >records/filler) 2>/dev/null\n" SLURM
                      "sh -c 'workload take 100 say done hold 200; exit 3'\n"
                      "echo $?\n" SLURM "workload take 100 hold 200 2>log\n"
                      "find records -type f ! -name filler\n");
    for (size_t i = 0; i < COUNT_OF(MOUNTS); i++) {
        install("yes");
        assert_string_equal(sh("unshare -rm sh job %s", MOUNTS[i]).out, "done\n3\n");
        assert_between(only_request_mib(read_file("log")), 115, 135);
    }
}

TEST(since_opens_no_earlier_month_or_day)
{
    install("no");
    sh(SLURM "true; cd records/uid-*; for day in 2020-01/2020-01-31 2020-02/2020-02-01 "
             "2020-02/2020-02-02; do "
             "mkdir -p $day; echo damaged >$day/1.json; done");
    struct ran ran = sh("TZ=UTC peakmem-report -r --since=2020-02-02 -f '%%{run_count}' records");
    assert_string_equal(ran.out, "1\n");
    assert_contains(ran.err, "2020-02-02/1.json");
    assert_int_equal(count_of(ran.err, "1.json"), 1);
}

TEST(a_later_step_is_filed_under_the_day_on_which_its_job_began)
{
    install("no");
    sh("day=records/uid-$(id -u)/$(date -ud '3 days ago' +%%Y-%%m/%%F); mkdir -p $day; ln -s $day "
       "began; "
       "touch began/$SLURM_JOB_ID.json; " STEP SLURM "true");
    assert_int_equal(sh("test -s began/$SLURM_JOB_ID/0.0.json").status, 0);
}

TEST(a_broken_program_or_environment_leaves_the_job_untouched)
{
    static const char *const BREAKS[] = {
        "rm " PROGRAM,
        "printf '#!/bin/sh\\necho export A=1; echo oops >&2; kill -SEGV $$' >" PROGRAM,
        "rm $HOOKS/*.sh",
        "export SLURM_JOB_ID=../x",
    };
    for (size_t i = 0; i < COUNT_OF(BREAKS); i++) {
        install("yes");
        struct ran ran = sh("%s; " SLURM "sh -c 'echo done; exit 3'", BREAKS[i]);
        assert_int_equal(ran.status, 3);
        assert_string_equal(ran.out, "done\n");
        assert_string_equal(ran.err, "");
    }
    assert_int_equal(
        sh("$HOOKS/task-prolog <&- >&- 2>&- && $HOOKS/task-epilog <&- >&- 2>&-").status, 0);
}

TEST(no_environment_fails_a_hook_or_costs_the_report)
{
    static const char *const VARIABLES[] = {"LD_PRELOAD=$PWD/needy.so", "LD_LIBRARY_PATH=$PWD",
                                            "LD_TRACE_LOADED_OBJECTS=1", "SHELLOPTS=noexec",
                                            "'BASH_FUNC_exec%%=() { exit 1; }'"};
    write_file("needy.c", "extern int only_in_the_application; int *p = &only_in_the_application;");
    assert_int_equal(sh("cc -shared -fPIC -o needy.so needy.c && cp needy.so libc.so.6").status, 0);
    assert_int_equal(sh("LD_PRELOAD=$PWD/needy.so /bin/sh -c true").status, 127);
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        install("yes");
        sh("sed -i '1s/sh$/bash/' $HOOKS/*.sh");
        struct ran ran = sh("HOOK_VARIABLE=%s " SLURM "workload take 100 hold 200", VARIABLES[i]);
        assert_int_equal(ran.status, 0);
        assert_between(only_request_mib(ran.err), 115, 130);
    }
}

TEST(the_plugins_word_on_how_a_task_ended_is_taken_where_the_kernel_has_none)
{
    install("yes");
    sh("mv " PROGRAM
       " real; printf '#!/bin/sh\\nHAZARDS=no-pidfd LD_PRELOAD=$BUILD/tests/hazards.so "
       "exec ./real \"$@\"' >" PROGRAM "; chmod +x " PROGRAM);
    struct ran ran = sh("NO_PLUGIN=yes " SLURM "workload take 100 hold 200 exit 3");
    assert_int_equal(only_request_mib(ran.err), 4000);
    assert_int_equal(record_from(sh("cat " RECORDS "*.json").out)->exit_code, UNKNOWN);
    assert_contains(sh(SLURM "sh -c 'exit 3'").err, "exit 3");
    assert_int_equal(record_from(sh("cat " RECORDS "*.json").out)->exit_code, 3);
}

TEST(a_requeued_job_is_not_judged_by_its_earlier_attempt)
{
    install("yes");
    sh("echo \"*** JOB $SLURM_JOB_ID ON a CANCELLED AT 1 DUE TO TIME LIMIT ***\" >said; cp said "
       "log");
    sh("peakmem --json -o out sh -c 'kill $PPID; exec workload hold 60000' 2>>log");
    assert_int_equal(record_from(read_file("out"))->killed_for, KILLED_FOR_NOTHING);
    sh("peakmem --json -o out sh -c 'cat said >&2; kill $PPID; exec workload hold 60000' 2>>log");
    assert_int_equal(record_from(read_file("out"))->killed_for, KILLED_FOR_TIME_LIMIT);
}

TEST(a_name_that_another_user_took_first_neither_redirects_nor_loses_a_record)
{
    static const char *const TRAPS[] = {"mkdir -m 777 records/uid-54321",
                                        "ln -s ../open records/uid-54321"};
    for (size_t i = 0; i < COUNT_OF(TRAPS); i++) {
        install("no");
        open_to_users();
        sh("mkdir -pm 777 open; " AS(54322) "%s", TRAPS[i]);
        sh(AS(54321) "./stand-in-slurm true; " STEP AS(54321) "./stand-in-slurm true");
        assert_string_equal(sh("ls records/uid-54321/").out, "");
        assert_string_equal(
            sh("ls -d records/uid-54321.* | wc -l; find records -name '*.json' | wc -l").out,
            "1\n2\n");
    }
}

TEST(a_record_cannot_pass_as_another_users)
{
    install("no");
    open_to_users();
    sh(AS(54321) "./stand-in-slurm true; SLURM_JOB_USER=uid-54321 " AS(
        54322) "./stand-in-slurm true");
    assert_string_equal(
        sh("peakmem-report -r --by=user -f '%%{name} %%{run_count}' records | sort").out,
        "uid-54321 1\nuid-54322 1\n");
    static const char *const PARTS[] = {"records/uid-54322/*", "records/uid-54322/*/*/*.json"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        assert_string_equal(sh("peakmem-report -r -f '%%{user}' %s", PARTS[i]).out, "uid-54322\n");

    struct ran own = sh(AS(54322) "./peakmem-report -r -f '%%{user}' records");
    assert_string_equal(own.out, "uid-54322\n");
    assert_contains(own.err, "only root can read other users' records; skipped 1 folder");
    sh(AS(54322) "ln -s $PWD/../run.json records/link.json");
    assert_contains(sh("peakmem-report -r records").err, "link.json: a link");
}

TEST(install_opens_no_folder_that_holds_something_else)
{
    struct ran ran =
        sh("mkdir -p used/data; sh $SOURCE/src/site/install-site $BUILD/peakmem-site '' "
           "$PWD/root $PWD/used yes; test -k used");
    assert_contains(ran.err, "is not empty");
    assert_int_equal(ran.status, 1);
}

TEST(a_mark_that_another_user_left_is_neither_followed_nor_believed)
{
    open_to_users();
    sh("mkdir -pm 1777 shared; mkdir -p shared/copies; peakmem --json -o shared/copies/a.json "
       "true; "
       "chown 54321 shared/copies/a.json; " AS(54322) "ln -s $PWD/victim shared/.peakmem-site");
    const char *report = "peakmem-report -f '%{user}' shared/copies";
    assert_lacks(sh(AS(54322) "touch shared/mark; mv shared/.peakmem-site link; "
                              "mv shared/mark shared/.peakmem-site; %s",
                    report)
                     .out,
                 "uid-54321");
    sh("mv link shared/.peakmem-site; "
       "sh $SOURCE/src/site/install-site $BUILD/peakmem-site '' $PWD/root $PWD/shared yes");
    assert_int_equal(sh("test -e victim").status, 1);
    assert_string_equal(sh("%s", report).out, "uid-54321\n");
}

TEST(a_cluster_with_containers_is_never_offered_a_task_prolog)
{
    static const char INSTALL[] = "SLURM_CONF=$PWD/etc/slurm.conf sh $SOURCE/src/site/install-site "
                                  "built/peakmem-site '' $PWD/root $PWD/records yes";
    sh("mkdir -p built etc/more; cp $BUILD/peakmem-site $BUILD/site-hook built; touch "
       "etc/slurm.conf; "
       "printf '#required pyxis.so\\ninclude more/*.conf' >etc/plugstack.conf");
    assert_contains(sh(INSTALL).out, "TaskProlog=");
    write_file("etc/more/a.conf", "required /lib/spank_pyxis.so runtime_path=/run\n");
    struct ran ran = sh(INSTALL);
    assert_int_equal(ran.status, 1);
    assert_contains(ran.err, "Slurm loads /lib/spank_pyxis.so");
    ran = sh("touch built/spank.so; %s", INSTALL);
    assert_contains(ran.out, "plugstack.conf");
    assert_lacks(ran.out, "TaskProlog=");
}

RUN_TESTS(T(a_scripts_parts_are_listed_and_recorded_without_their_arguments),
          T(a_later_step_is_filed_under_the_day_on_which_its_job_began),
          T(no_environment_fails_a_hook_or_costs_the_report),
          T(the_plugins_word_on_how_a_task_ended_is_taken_where_the_kernel_has_none),
          T(a_requeued_job_is_not_judged_by_its_earlier_attempt),
          T(a_mark_that_another_user_left_is_neither_followed_nor_believed),
          T(a_cluster_with_containers_is_never_offered_a_task_prolog),
          T(a_job_gets_one_request_and_one_record_without_its_arguments),
          T(a_step_is_named_for_its_interpreter_when_it_has_no_script),
          T(a_job_that_was_about_right_gets_one_line),
          T(a_user_can_turn_it_off_and_a_site_can_keep_it_quiet),
          T(a_job_that_uses_peakmem_is_advised_and_counted_once),
          T(the_request_covers_a_step_on_another_node), T(slurms_word_that_time_ran_out_is_heard),
          T(the_report_reaches_a_log_that_the_epilog_was_not_given),
          T(a_job_whose_watcher_was_killed_is_reported_from_its_last_record),
          T(a_broken_folder_costs_only_the_record),
          T(a_full_or_read_only_folder_costs_only_the_record),
          T(since_opens_no_earlier_month_or_day),
          T(a_broken_program_or_environment_leaves_the_job_untouched),
          T(a_name_that_another_user_took_first_neither_redirects_nor_loses_a_record),
          T(a_record_cannot_pass_as_another_users),
          T(install_opens_no_folder_that_holds_something_else))
