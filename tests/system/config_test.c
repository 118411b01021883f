/* --config. tests/system/snakemake gives its output to the real Snakemake. */
#include "shell.h"

#include <stdlib.h>

static const char *config_beside(const char *snakemake_version, const char *syntax,
                                 const char *table)
{
    write_file("runs.csv", table);
    write_file("snakemake", format("#!/bin/sh\necho %s\n", snakemake_version));
    struct ran ran = sh(
        "chmod +x snakemake; PATH=$PWD:$PATH peakmem-report --config --syntax=%s runs.csv", syntax);
    assert_int_equal(ran.status, 0);
    return ran.out;
}

static const char *config_of(const char *syntax, const char *table)
{
    return config_beside("9.13.5", syntax, table);
}

TEST(a_trace_gives_a_nextflow_configuration_and_the_saving)
{
    const char *out = sh("peakmem-report --config %s/trace", unpack_fixture("history")).out;
    assert_contains(out, "withName: 'WF:MAP' { memory = { 5.GB * task.attempt } "
                         "time = { 141.min * task.attempt } cpus = 4 }");
    assert_contains(out, "withName: 'WF:COUNT' { memory = { 1.GB * task.attempt }");
    assert_contains(out, "// Nextflow's peak_rss is sampled");
    /* 3 h of 12 GiB and 0.5 h of 2 GiB, against 3 h of 5 GiB and 0.5 h of 1 GiB. */
    assert_contains(out, "saved 21.5 of 37.0 GiB-hours.");
}

TEST(nextflow_gets_whole_gigabytes_and_time_for_its_early_signal)
{
    const char *out = config_of("nextflow", "label,peak_mib,elapsed_s\ntrim,690,260\n");
    assert_contains(out, "memory = { 1.GB * task.attempt } time = { 8.min * task.attempt }");
    assert_contains(out, "task.exitStatus in ((130..145) + 104 + 2147483647) ? 'retry'");
}

/* 1200 MiB for the rule and 200 MiB for Snakemake, in decimal megabytes. */
TEST(a_profile_suits_the_version_in_use)
{
    static const char TABLE[] = "label,peak_mib,elapsed_s,user_s\nsort,1000,600,1700\n";
    const char *out = config_of("snakemake", TABLE);
    assert_contains(out, "retries: 2 set-resources: # sort: 1 run, peak 1000 MiB "
                         "- \"sort:mem_mb=1469 * attempt\" - \"sort:runtime=12 * attempt\" "
                         "set-threads: - \"sort=3\"");
    assert_lacks(out, "GiB-hours");
    out = config_beside("7.32.4", "snakemake", TABLE);
    assert_contains(out, "- \"sort:mem_mb=1469\" - \"sort:runtime=12\" # threads: 3 "
                         "# resources: mem_mb=lambda wildcards, attempt: 1469 * attempt, "
                         "runtime=lambda wildcards, attempt: 12 * attempt");
    assert_string_equal(config_beside("", "snakemake", TABLE), out);
}

#define GROWING                                                                                    \
    "label,input_size,peak_mib,elapsed_s\nfit,100M,1200,1000\nfit,200M,2200,2000\n"                \
    "fit,400M,4200,4000\nfit,800M,8200,8000\n"

/* What a Snakemake expression for `key` comes to on a first attempt. */
static double value_of(const char *table, const char *key, int size_mb)
{
    write_file("profile", config_of("snakemake", table));
    return strtod(sh("awk \"BEGIN { print $(sed -n 's/^  - .fit:%s=//; T; s/.$//; s/round//; "
                     "s/input.size_mb/%d/; s/attempt/1/p' profile) }\"",
                     key, size_mb)
                      .out,
                  NULL);
}

TEST(snakemake_gets_a_formula_where_a_figure_follows_the_input)
{
    assert_between(value_of(GROWING, "mem_mb", 100) / 1.048576, 1200 * 1.15 + 200,
                   1200 * 1.45 + 200);
    assert_between(value_of(GROWING, "mem_mb", 3200) / 1.048576, 32200 * 1.15, 32200 * 1.3);
    assert_between(value_of(GROWING, "runtime", 3200) * 60, 32000 * 1.15, 32000 * 1.3);
    const char *out = config_beside("7.21.0", "snakemake", GROWING);
    assert_contains(out, "mem_mb=lambda wildcards, input, attempt: ");
    assert_between(strtod(strstr(out, "fit:mem_mb=") + strlen("fit:mem_mb="), NULL) / 1.048576,
                   8200 * 1.15 + 200, 8200 * 1.3 + 200);
    assert_contains(config_of("nextflow", GROWING), "memory = { 10.GB * task.attempt }");
}

TEST(a_formula_covers_a_run_of_unknown_size)
{
    assert_true(value_of(GROWING "fit,,5000,9000\n", "mem_mb", 0) / 1.048576 >= 5000 * 1.15);
    assert_true(value_of(GROWING "fit,,5000,9000\n", "runtime", 0) * 60 >= 9000 * 1.15);
}

TEST(a_request_that_must_rise_is_not_called_a_saving)
{
    const char *out = config_of("nextflow", "label,peak_mib,limit_mib,elapsed_s,killed_for\n"
                                            "A,1000,1024,3600,oom\n");
    assert_contains(out, "so this is a guess. withName: 'A' { memory = { 2.GB * task.attempt } }");
    assert_contains(out, "added 1.00 to 1.00 GiB-hours.");
}

TEST(a_group_without_a_figure_is_not_set)
{
    assert_lacks(config_of("nextflow", "label,peak_mib,cpus\nA,0,2\n"), "withName");
    const char *out = config_of("snakemake", "label,peak_mib,cpus\nA,0,2\n");
    assert_lacks(out, "mem_mb");
    assert_lacks(out, "\"A=");
}

TEST(names_stay_text)
{
    static const char TABLE[] = "label,peak_mib\n\"!a.*'\\u000a\n\"\"${b}\",1\n?c,1\non,1\n";
    assert_contains(config_of("nextflow", TABLE),
                    "withName: '\\\\!a\\\\.\\\\*\\\\x27\\\\x5cu000a\\\\x5cn\"\\\\$\\\\{b\\\\}' {");
    const char *out = config_of("snakemake", TABLE);
    assert_contains(out, "# - \"!a.*'\\\\u000a\\\\n\\\"${b}:mem_mb=");
    assert_contains(out, "# - \"?c:mem_mb=");
    assert_contains(out, "MiB - \"on:mem_mb=");
}

TEST(an_engine_must_be_named_where_the_input_does_not_tell)
{
    struct ran ran = sh("peakmem-report --config %s/sacct", unpack_fixture("history"));
    assert_contains(ran.err, "--syntax=nextflow or --syntax=snakemake");
    assert_string_equal(ran.out, "");
    assert_int_equal(ran.status, 2);
}

RUN_TESTS(T(a_trace_gives_a_nextflow_configuration_and_the_saving),
          T(a_profile_suits_the_version_in_use),
          T(nextflow_gets_whole_gigabytes_and_time_for_its_early_signal),
          T(snakemake_gets_a_formula_where_a_figure_follows_the_input),
          T(a_formula_covers_a_run_of_unknown_size),
          T(a_request_that_must_rise_is_not_called_a_saving),
          T(a_group_without_a_figure_is_not_set), T(names_stay_text),
          T(an_engine_must_be_named_where_the_input_does_not_tell))
