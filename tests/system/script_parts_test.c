/* Scripts whose commands hold known amounts. Each tool is a link to the workload. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peakmem/base/words.h"
#include "peakmem/kernel/procfs.h"

#include "shell.h"

#define TOOLS "for tool in a b c d e f g; do ln -sf $BUILD/tests/workload $tool; done; "

static const struct record *measure_script(const char *script)
{
    write_file("job", script);
    return measure_after(TOOLS, "bash job");
}

static const char *report_of(const char *options, const char *script)
{
    write_file("job", script);
    return sh(TOOLS "peakmem %s bash job", options).err;
}

static const struct part *part_named(const struct record *record, const char *tool)
{
    size_t place = 0;
    while (place < record->part_count && strcmp(record->parts[place].tool, tool) != 0)
        place++;
    assert_true(place < record->part_count);
    return &record->parts[place];
}

TEST(commands_in_turn_have_their_own_peaks_and_times)
{
    const struct record *record =
        measure_script("./a take 60 hold 300; ./b take 200 hold 300; ./c take 30 hold 300; true");
    const struct part *b = part_named(record, "b");
    assert_mib(part_named(record, "a")->peak_bytes, 60, 65);
    assert_mib(b->peak_bytes, 200, 205);
    assert_mib(part_named(record, "c")->ceiling_bytes, 30, 40);
    assert_true(b->at_peak && !part_named(record, "a")->at_peak &&
                !part_named(record, "c")->at_peak);
    assert_true(b->start_s >= part_named(record, "a")->end_s && b->elapsed_s > 0.1);
    assert_memory_equal(b->command.first, "./b\0take", 9);
    assert_false(b->running || b->failed || record->failed_part);
}

TEST(a_part_is_its_whole_subtree_with_shared_pages_once)
{
    const struct record *record =
        measure_script("./a take 400 hold 200\n"
                       "./b take 80 fork 3 [ meet ] meet hold 400 wait\n"
                       "./c take 40 fork 3 [ write 40 hold 600 meet ] meet wait\n"
                       "./d take 30 exec [ take 50 hold 400 ] wait; true");
    assert_mib(part_named(record, "b")->peak_bytes, 80, 90);
    assert_mib(part_named(record, "c")->ceiling_bytes, 160, 175);
    assert_mib(part_named(record, "d")->peak_bytes, 80, 90);
    assert_int_equal(part_named(record, "d")->count, 1);
}

TEST(shells_wrappers_and_runners_are_looked_through)
{
    write_file("Makefile", "all:\n\t@./d take 30 hold 300; true\n");
    const struct record *record =
        measure_script("f() { (timeout 60 env X=1 ./a take 50 hold 300; true); }; f\n"
                       "sh -c './b take 40 hold 300 | ./c take 20 hold 300; true'\n"
                       "make\n"
                       "exec ./e take 70 hold 300");
    assert_int_equal(record->part_count, 5);
    assert_mib(part_named(record, "a")->peak_bytes, 50, 55);
    assert_mib(part_named(record, "c")->peak_bytes, 20, 25);
    assert_mib(part_named(record, "d")->peak_bytes, 30, 35);
    assert_mib(part_named(record, "e")->peak_bytes, 70, 75);
}

TEST(repeats_are_one_part_and_those_at_once_add_up)
{
    const struct record *record =
        measure_script("for n in 20 90 40; do ./a take $n hold 300; done\n"
                       "printf '%s\\n' 50 50 50 | xargs -P3 -I{} ./b take {} hold 900");
    const struct part *a = part_named(record, "a");
    const struct part *b = part_named(record, "b");
    assert_int_equal(a->count, 3);
    assert_mib(a->together_bytes, 90, 95);
    assert_string_equal(a->command.first + sizeof "./a\0take", "90");
    assert_mib(b->peak_bytes, 50, 55);
    assert_mib(b->together_bytes, 150, 160);
    assert_int_equal(b->at_once, 3);
}

TEST(a_spike_goes_to_its_own_part)
{
    const struct record *record =
        measure_script("./a take 20 hold 900 & ./b take 20 hold 300 huge 150 free hold 300; wait");
    assert_mib(part_named(record, "a")->peak_bytes, 20, 25);
    assert_mib(part_named(record, "b")->peak_bytes, 165, 180);
}

TEST(a_single_command_has_no_parts_and_one_part_no_table)
{
    assert_int_equal(measure("workload exec [ take 30 hold 200 ] wait")->part_count, 0);
    assert_lacks(report_of("", "mkdir -p x; ./a take 50 hold 300 | cat; true"), "parts");
}

TEST(the_table_has_five_rows_heaviest_first)
{
    const char *script = "n=20; for t in a b c d e f g; do ./$t take $((n += 10)) hold 200; done";
    const char *report = report_of("", script);
    assert_contains(report, "parts g 9");
    assert_contains(report, "3 others 5");
    assert_int_equal(count_of(report, " from "), 4);
    assert_int_equal(count_of(report, "at the peak"), 1);
    assert_lacks(report, "largest");
    assert_int_equal(count_of(report_of("-v", script), " from "), 7);
}

TEST(of_very_many_tools_the_heaviest_are_kept)
{
    const struct record *record = measure_script(
        "./a take 50 hold 200\n"
        "for n in {1..90}; do ln -s a t$n; ./t$n hold 80; done; ./b take 30 hold 200; true");
    assert_between(record->part_count, 32, PARTS_MAX);
    assert_mib(part_named(record, "a")->peak_bytes, 50, 55);
    assert_mib(part_named(record, "b")->peak_bytes, 30, 35);
    for (size_t i = 0; i < record->part_count; i++)
        assert_int_not_equal(record->parts[i].peak_bytes, 0);
}

TEST(work_that_goes_elsewhere_has_no_size)
{
    write_file("job", "ln -s a srun; ./srun hold 300; true");
    assert_int_equal(measure_after(TOOLS, "bash job")->parts[0].peak_bytes, UNKNOWN);
}

TEST(the_part_that_was_killed_is_named)
{
    assert_contains(
        report_of("--kill-above=150M", "./a take 50 hold 200; ./b take 300 hold 60000; true"),
        "b was running when memory ran out");
    write_file("job", "./a take 90 hold 200; ./b take 20 await; true");
    struct job *job = start(TOOLS "exec peakmem --record=kept bash job");
    await_true("grep -qs '\"tool\":\"b\"[^}]*\"running\":true' kept/*.json");
    kill(-job->pid, SIGTERM);
    assert_contains(finish(job).err, "b had not finished");
}

static const char *failed_part_in_log(const char *command)
{
    return sh("peakmem -o failed -f '%%{failed_part}' %s 2>>log; cat failed", command).out;
}

TEST(a_command_that_was_not_found_shows_in_the_log)
{
    write_file("job", "pyhton3 big.py\ntrue");
    assert_string_equal(failed_part_in_log("bash job"), "pyhton3\n");
    assert_string_equal(failed_part_in_log("sh ./job"), "pyhton3\n");
    assert_string_equal(failed_part_in_log("-c './nothing; true'"), "nothing\n");
    assert_lacks(sh("peakmem bash job 2>log; cat log").out, "--mem");
    write_file("job", "echo \"ModuleNotFoundError: No module named 'torch'\" >&2");
    assert_string_equal(failed_part_in_log("bash job"), "python\n");
    write_file("profile", "greet");
    write_file("job", ". ./profile; cd nowhere; true");
    assert_string_equal(failed_part_in_log("bash job"), "\n");
}

static bool kernel_tells_exit_status(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    int fd = process_open(child);
    waitpid(child, NULL, 0);
    bool tells = known(process_exit_status(fd));
    close(fd);
    return tells;
}

TEST(a_failure_is_known_where_the_kernel_tells_it)
{
    const char *expected = kernel_tells_exit_status() ? "a" : NULL;
    assert_int_equal(
        compare_strings(measure_script("./a hold 300 exit 3; true")->failed_part, expected), 0);
    assert_int_equal(
        compare_strings(measure_script("./a hold 300 exit 3; ./b hold 100; true")->failed_part,
                        expected),
        0);
    assert_null(measure_script("./a hold 300 exit 3")->failed_part);
    assert_null(
        measure_script("./a hold 60000 & ./b hold 300 | grep x; kill $!; wait")->failed_part);
}

RUN_TESTS(T(commands_in_turn_have_their_own_peaks_and_times),
          T(a_part_is_its_whole_subtree_with_shared_pages_once),
          T(shells_wrappers_and_runners_are_looked_through),
          T(repeats_are_one_part_and_those_at_once_add_up), T(a_spike_goes_to_its_own_part),
          T(a_single_command_has_no_parts_and_one_part_no_table),
          T(the_table_has_five_rows_heaviest_first), T(of_very_many_tools_the_heaviest_are_kept),
          T(work_that_goes_elsewhere_has_no_size), T(the_part_that_was_killed_is_named),
          T(a_command_that_was_not_found_shows_in_the_log),
          T(a_failure_is_known_where_the_kernel_tells_it))
