/* What peakmem takes to be the size of a run's input. */
#include "shell.h"

static void make_files(void)
{
    sh("truncate -s 1000 a; truncate -s 200 'b c'; truncate -s 30 out; mkdir -p d/e; cp a d; "
       "cp a d/e; touch -d yesterday a 'b c' out");
}

TEST(files_that_a_command_names_or_is_fed_are_its_input)
{
    static const struct {
        const char *arguments;
        double bytes;
    } CASES[] = {
        {"true a 'b c' missing d", 3200},
        {"true --reads=a", 1000},
        {"true -1 'a,b c'", 1200},
        {"true a ./a a", 1000},
        {"true <a", 1000},
        {"-c 'true a \"b c\" | true # out'", 1200},
        {"-c 'true <a; true b\\ *'", 1200},
        {"bash -ec 'true \"$FILE\"'", 1000},
        {"true", UNKNOWN},
    };
    make_files();
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_between(measure_after("FILE=a", CASES[i].arguments)->input_size, CASES[i].bytes,
                       CASES[i].bytes);
    const struct record *record = measure("true 'b c' a");
    assert_true(record->input_unit == INPUT_UNIT_BYTES &&
                record->input_origin == INPUT_ORIGIN_FOUND && record->input_count == 2);
    assert_string_equal(record->inputs[0].name, "a");
}

TEST(files_that_the_run_wrote_are_left_out)
{
    static const char *const COMMANDS[] = {"cp a out",
                                           "cp a new",
                                           "cp a d",
                                           "cp a d/e/a; true d",
                                           "dd if=a of=out status=none",
                                           "cat a >>out",
                                           "cat a >later; true later"};
    make_files();
    /* A file's date lags by up to a tick of the kernel's clock, so some work comes first. */
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        assert_between(measure("-c 'workload take 100; %s'", COMMANDS[i])->input_size, 1000, 1000);
}

TEST(input_says_which_files_and_folders_count)
{
    make_files();
    const struct record *record = measure("--input=d --input='b c' true out");
    assert_between(record->input_size, 2200, 2200);
    assert_int_equal(record->input_origin, INPUT_ORIGIN_GIVEN);

    record = measure("--input=a --input=missing true");
    assert_true(record->input_size == UNKNOWN && has_note(record, "input_unknown"));
}

TEST(size_gives_a_count_or_bytes)
{
    make_files();
    const struct record *record = measure("--size=2.5e6 true a");
    assert_true(record->input_size == 2.5e6 && record->input_unit == INPUT_UNIT_COUNT);
    record = measure("--size='40 GiB' true");
    assert_true(record->input_size == 40.0 * GIB && record->input_unit == INPUT_UNIT_BYTES);

    record = measure("--size=50k true");
    assert_true(record->input_size == 5e4 && record->input_unit == INPUT_UNIT_COUNT);

    static const char *const WRONG[] = {"--size=1,000", "--size=-1", "--size=nan",
                                        "--size=", "--size=5 --input=a"};
    for (size_t i = 0; i < COUNT_OF(WRONG); i++) {
        struct ran ran = sh("peakmem %s echo ran", WRONG[i]);
        assert_true(ran.status == 125 && !*ran.out);
        assert_contains(ran.err, "--size");
    }
}

TEST(a_file_system_that_hangs_costs_only_the_size)
{
    static const char HUNG[] = "HAZARDS=stuck-input LD_PRELOAD=$BUILD/tests/hazards.so";
    sh("truncate -s 1000 hung; touch -d yesterday hung");
    /* A C library that has no such symbol cannot be made to hang this way. */
    require("nm -D $BUILD/peakmem | grep -qw stat64");
    const struct record *record = measure_after(HUNG, "true hung");
    assert_true(record->exit_code == 0 && record->input_size == UNKNOWN);
    record = measure_after(HUNG, "--input=hung true");
    assert_true(record->exit_code == 0 && has_note(record, "input_unknown"));
}

RUN_TESTS(T(files_that_a_command_names_or_is_fed_are_its_input),
          T(files_that_the_run_wrote_are_left_out), T(input_says_which_files_and_folders_count),
          T(size_gives_a_count_or_bytes), T(a_file_system_that_hangs_costs_only_the_size))
