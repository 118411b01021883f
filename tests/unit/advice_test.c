#include "check.h"

#include <stdlib.h>

#include "peakmem/advice/advise.h"
#include "peakmem/advice/request.h"
#include "peakmem/base/words.h"
#include "peakmem/wrapper/report.h"

static struct offer offer;
static struct policy policy = {15};

/* A run that succeeded, with these further fields. */
static struct record *advised_in(const char *syntax, int64_t peak_bytes, const char *fields)
{
    struct record *record =
        record_from(format("{\"schema\":1,\"command\":[\"model\"],\"state\":\"exited\",%s"
                           "\"elapsed_s\":600,\"peak_bytes\":%lld%s%s}",
                           strstr(fields, "exit_code") ? "" : "\"exit_code\":0,",
                           (long long)peak_bytes, *fields ? "," : "", fields));
    policy.syntax = syntax_find(syntax);
    offer = advise(record, &(struct job_view){0}, &policy);
    return record;
}

static struct record *advised(int64_t peak_mib, const char *fields)
{
    return advised_in(NULL, peak_mib * MIB, fields);
}

static const char *mib_field(const char *name, int64_t mib)
{
    return format("\"%s_bytes\":%lld", name, (long long)mib << 20);
}

static const char *report_of(const struct record *record)
{
    struct text out = {0};
    report_add(&out, record, (struct report_style){.offer = &offer});
    const char *report = format("%s", out.data);
    text_free(&out);
    return report;
}

TEST(the_request_is_the_roundest_size_in_the_range)
{
    assert_int_equal(request_size(1946 * MIB, &policy), 2300 * MIB);
    assert_int_equal(request_size(scale(GIB, 21.8), &policy), 26 * GIB);
    assert_int_equal(request_size(85 * GIB, &policy), 100 * GIB);
    assert_int_equal(request_size(1000 * MIB, &policy), 1200 * MIB);
    assert_int_equal(request_size(1000 * MIB, &(struct policy){0}), GIB);
    assert_int_equal(request_size(KIB, &policy), 100 * MIB);
    assert_int_equal(request_time_s(66, &policy), 300);
    assert_int_equal(request_time_s(3600, &policy), 69 * 60);
    assert_int_equal(request_time_s(103 * 60, &policy), 120 * 60);
}

TEST(each_syntax_has_its_own_lines)
{
    static const char *const CASES[][4] = {
        {"slurm", "#SBATCH --mem=2300M", "or --mem-per-cpu=575M", "#SBATCH --time=1-04:45:00"},
        {"PBS", "#PBS -l select=1:ncpus=4:mem=2300mb", "", "#PBS -l walltime=28:45:00"},
        {"torque", "#PBS -l mem=2300mb", "or -l pmem=600mb", "#PBS -l walltime=28:45:00"},
        {"lsf", "#BSUB -R \"rusage[mem=2300MB]\" -M 2300MB",
         "or -R \"rusage[mem=575MB]\" -M 2300MB", "#BSUB -W 28:45"},
        {"sge", "#$ -l h_vmem=3G", "", "#$ -l h_rt=28:45:00"},
        {"htcondor", "request_memory = 2300MB", "", ""},
        {"kubernetes", "memory: 2300Mi", "", ""},
        {"nextflow", "memory '3 GB'", "", "time '1728m'"},
        {"snakemake", "mem_mb=2412", "", "runtime=1725"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct record *record =
            advised_in(CASES[i][0], 1946 * MIB,
                       format("\"cpus\":4,\"elapsed_s\":90000,%s,%s", mib_field("virtual", 10240),
                              mib_field("largest_process", 500)));
        struct directives lines = syntax_write(record, &offer.advice);
        assert_string_equal(record->request, "2300M");
        assert_string_equal(record->directive, CASES[i][1]);
        assert_string_equal(lines.alternative.line.text, CASES[i][2]);
        assert_string_equal(lines.time.line.text, CASES[i][3]);
    }
}

TEST(a_job_is_answered_in_the_form_that_it_used)
{
    static const char *const CASES[][3] = {
        {"slurm", "\"limit_gpus\":2", "#SBATCH --mem-per-gpu=1150M"},
        {"lsf", "\"limit_per_cpu\":true", "#BSUB -R \"rusage[mem=575MB/task]\" -M 2300MB"},
        {"pbs", "\"select\":\"1:mem=8gb:ncpus=4:ngpus=1:gpu_mem=9gb:mpiprocs=2\"",
         "#PBS -l select=1:ncpus=4:ngpus=1:gpu_mem=9gb:mpiprocs=2:mem=2300mb"},
        {"pbs", "\"select\":\"2:mem=1gb+1:ncpus=2:ngpus=1\"",
         "#PBS -l select=2:mem=575mb+1:ncpus=2:ngpus=1:mem=1150mb"},
        {"pbs", "\"select\":\"2:ncpus=4+1:ncpus=1\",\"nodes\":3",
         "#PBS -l select=2:ncpus=4:mem=2300mb+1:ncpus=1:mem=2300mb"},
        {"pbs", "\"select\":\"1:x=\\u001b[2J\"", "#PBS -l select=1:ncpus=4:mem=2300mb"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(
            advised_in(CASES[i][0], 1946 * MIB, format("\"cpus\":4,%s", CASES[i][1]))->directive,
            CASES[i][2]);
    struct record *record =
        advised_in("pbs", 1946 * MIB, "\"cpus\":4,\"select\":\"ncpus=4:ompthreads=4\"");
    offer.advice.cpus = 1;
    assert_string_equal(syntax_write(record, &offer.advice).memory.line.text,
                        "#PBS -l select=ncpus=1:ompthreads=1:mem=2300mb");
}

/* Each scheduler's own rules, written apart from the table under test. */
static const struct rule {
    const char *syntax, *before, *mega, *giga;
    int64_t mega_bytes;
    bool is_per_cpu;
} RULES[] = {
    {"slurm", "--mem=", "M", "G", MIB},     {"slurm", "--mem-per-cpu=", "M", "G", MIB, true},
    {"pbs", ":mem=", "mb", "gb", MIB},      {"torque", " mem=", "mb", "gb", MIB},
    {"torque", "pmem=", "mb", "gb", MIB},   {"lsf", "[mem=", "MB]", "GB]", MIB},
    {"lsf", "-M ", "MB", "GB", MIB},        {"sge", "h_vmem=", "M", "G", MIB, true},
    {"htcondor", "= ", "MB", "GB", MIB},    {"kubernetes", ": ", "Mi", "Gi", MIB},
    {"nextflow", "'", " GB'", "none", GIB}, {"snakemake", "mem_mb=", "\n", "none", 1000000},
};

static int64_t read_back(const struct rule *rule, const struct record *record)
{
    struct directives lines = syntax_write(record, &offer.advice);
    const char *text = format("%s\n%s\n", lines.memory.line.text, lines.alternative.line.text);
    assert_contains(text, rule->before);
    const char *digits = strstr(text, rule->before) + strlen(rule->before);
    char *unit = NULL;
    int64_t amount = strtoll(digits, &unit, 10);
    assert_true(*digits >= '1' && *digits <= '9');
    assert_true(starts_with(unit, rule->mega) || starts_with(unit, rule->giga));
    return amount * (starts_with(unit, rule->mega) ? rule->mega_bytes : GIB) *
           (rule->is_per_cpu ? record->cpus : 1);
}

TEST(every_line_reads_back_as_15_to_20_percent_above_the_need)
{
    uint64_t seed = 3;
    for (int round = 0; round < 400; round++) {
        int64_t octave = KIB << round % 33;
        int64_t need = octave + next_random(&seed, octave + 1);
        const char *fields =
            format("\"cpus\":%d,\"virtual_bytes\":%lld,\"largest_process_bytes\":%lld",
                   2 + (int)next_random(&seed, 3), (long long)need, (long long)need);
        for (const struct rule *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++) {
            int64_t bytes = read_back(rule, advised_in(rule->syntax, need, fields));
            assert_true(bytes >= 99 * MIB && bytes * 100 >= need * 115);
            assert_true(bytes * 100 <= need * 120 || bytes <= 102 * MIB ||
                        (rule->mega_bytes == GIB && (bytes - GIB) * 100 < need * 120));
        }
    }
}

TEST(following_the_advice_does_not_raise_it)
{
    uint64_t seed = 5;
    for (int round = 0; round < 500; round++) {
        int64_t firm_mib = 50 + next_random(&seed, 50000);
        int64_t file_mib = round % 2 ? next_random(&seed, 50000) : 0;
        int64_t limit_mib =
            advised(firm_mib + file_mib, mib_field("file", file_mib))->request_bytes / MIB;
        /* The next run differs by a percent, and its mapped files fill the limit. */
        firm_mib += firm_mib / 100;
        file_mib = file_mib ? limit_mib - firm_mib : 0;
        const char *fields =
            format("%s,%s", mib_field("file", file_mib), mib_field("limit", limit_mib));
        assert_true(advised(firm_mib + file_mib, fields)->request_bytes <= limit_mib * MIB);
    }
    assert_string_equal(advised(1000, mib_field("limit", 1024))->request, "1200M");
}

TEST(the_need_is_the_ceiling_and_the_rest_of_the_job)
{
    struct record *record =
        advised(800, format("%s,%s", mib_field("ceiling", 900), mib_field("other", 100)));
    assert_string_equal(record->request, "1200M");
    assert_int_equal(record->request_basis, BASIS_CEILING);
    assert_contains(report_of(record), "peak 800 MiB to 900 MiB");
    assert_contains(report_of(record), "100 MiB more was held by the rest of the job");
    assert_lacks(report_of(advised(800, mib_field("ceiling", 830))), " to 830");
}

TEST(a_job_that_asked_per_cpu_gets_that_form_first)
{
    const char *report = report_of(advised(1946, "\"cpus\":4,\"limit_per_cpu\":true"));
    assert_contains(report, "request #SBATCH --mem-per-cpu=575M");
    assert_contains(report, "or --mem=2300M");
    assert_int_equal(count_of(report, "#SBATCH --mem"), 1);
}

TEST(a_share_that_is_enough_is_not_raised)
{
    struct usage usage = {USAGE_SUCCEEDED,
                          .need_bytes = 238 * MIB,
                          .nonfile_bytes = 238 * MIB,
                          .per_cpu_bytes = 121 * MIB,
                          .per_gpu_bytes = 121 * MIB,
                          .cpus = 4};
    static const int64_t LIMIT_AND_REQUEST_MIB[][2] = {{141, 141}, {400, 143}, {130, 143}};
    for (size_t i = 0; i < COUNT_OF(LIMIT_AND_REQUEST_MIB); i++) {
        usage.limit_per_gpu_bytes = LIMIT_AND_REQUEST_MIB[i][0] * MIB;
        usage.limit_bytes = usage.cpus * usage.limit_per_gpu_bytes;
        struct advice advice = advice_for(&usage, &policy);
        assert_int_equal(request_units(&advice, PER_CPU, 4, MIB), LIMIT_AND_REQUEST_MIB[i][1]);
        assert_int_equal(request_units(&advice, PER_GPU, 4, MIB), LIMIT_AND_REQUEST_MIB[i][1]);
    }
}

TEST(each_ending_has_its_basis_and_note)
{
#define KILLED "\"state\":\"signalled\",\"exit_code\":null,\"signal\":"
#define OF_1G ",\"limit_bytes\":1073741824"
    static const struct {
        int64_t peak_mib;
        const char *fields, *request, *note;
        enum basis basis;
        bool has_time;
    } CASES[] = {
        {200, "\"exit_code\":3", "none", "failed", BASIS_LOWER_BOUND},
        {200, "\"exit_code\":3" OF_1G, "none", "failed", BASIS_LOWER_BOUND},
        {1000, KILLED "9,\"killed_for\":\"oom\"" OF_1G, "2048M", "oom", BASIS_GUESS},
        {1000, "\"killed_for\":\"oom\"", "2048M", "oom", BASIS_GUESS},
        {1000, KILLED "9" OF_1G, "2048M", "killed_near_limit", BASIS_GUESS},
        {200, KILLED "7" OF_1G, "none", "killed_far_from_limit", BASIS_LOWER_BOUND},
        {300, KILLED "15,\"killed_for\":\"kill-above\",\"kill_above_bytes\":3e8" OF_1G, "574M",
         "kill_above", BASIS_GUESS},
        {200, "\"left_growing\":true", "none", "left_running", BASIS_MEASURED},
        {200, "\"exit_code\":null" OF_1G, "1024M", "end_unknown", BASIS_LOWER_BOUND, true},
        {200, "\"exit_code\":137", "230M", "killed", BASIS_LOWER_BOUND},
        {200, "\"state\":\"running\",\"exit_code\":null", "230M", "incomplete", BASIS_LOWER_BOUND},
        {200, "\"swap_high_bytes\":99999999", "230M", "swapping", BASIS_MEASURED},
        {200, "\"coverage\":\"gaps\"", "230M", "sampling_gaps", BASIS_LOWER_BOUND, true},
        {200, "\"unread_processes\":1", "230M", "unreadable", BASIS_LOWER_BOUND, true},
        {200, "\"left_running\":2", "230M", "left_running", BASIS_MEASURED, true},
        {400, "\"file_bytes\":199999999", "460M", "mapped_files", BASIS_MEASURED, true},
        {200, "\"limit_bytes\":8e9", "230M", "over_requested", BASIS_MEASURED, true},
        {1000, "\"node_bytes\":1.2e9", "1200M", "beyond_node", BASIS_MEASURED, true},
        {200, "\"partly_via\":\"ssh\"", "230M", "outside_tree", BASIS_MEASURED, true},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct record *record = advised(CASES[i].peak_mib, CASES[i].fields);
        assert_string_equal(record->notes[0].code, CASES[i].note);
        assert_int_equal(record->note_count, 1);
        assert_string_equal(record->request ? record->request : "none", CASES[i].request);
        assert_true(strlen(record->notes[0].text) <= 135);
        assert_int_equal(record->request_basis, CASES[i].basis);
        assert_int_equal(known(record->request_s), CASES[i].has_time);
        for (const char *line = report_of(record); line; line = next_line(line))
            assert_between(strcspn(line, "\n"), 1, 80);
    }
}

TEST(some_runs_get_no_note_and_some_no_request)
{
    assert_int_equal(advised(200, mib_field("limit", 4000))->note_count, 0);
    assert_int_equal(advised(200, "\"limit_bytes\":8e9,\"limit_source\":\"cgroup\"")->note_count,
                     0);
    assert_contains(report_of(advised(3, "")), "--mem=100M # the smallest safe request");

    struct record *outside = advised(5, "\"outside_via\":\"srun\"");
    assert_null(outside->request);
    assert_contains(report_of(outside), "srun peakmem --record=DIR ./model");

    struct record *rank = advised(200, "\"rank\":3,\"ranks\":8,\"host\":\"n1\"");
    assert_null(rank->request);
    assert_string_equal(report_of(rank), "peakmem: n1 rank 3 of 8: peak 200 MiB, exit 0\n");
    assert_string_equal(advised(200, "\"rank\":0,\"ranks\":1")->request, "230M");
}

TEST(the_report_reads_as_designed)
{
    struct record *record = advised(
        1946, "\"peak_at_s\":54,\"processes\":9,\"elapsed_s\":65.97,\"user_s\":50,\"system_s\":3,"
              "\"cpus\":1,\"scheduler\":\"slurm\",\"job_id\":\"11\",\"limit_bytes\":4294967296,"
              "\"top\":[{\"name\":\"py\\u001b\",\"processes\":8,\"bytes\":1073741824},"
              "{\"name\":\"sort\",\"processes\":1,\"bytes\":966787072}]");
    assert_string_equal(report_of(record),
                        "peakmem: model\n"
                        "  peak     1.90 GiB at 0:54, 9 processes\n"
                        "  largest  8 x py\\x1b 1.00 GiB, sort 922 MiB\n"
                        "  run      1:05.97 elapsed, 0.8 of 1 CPU busy, exit 0\n"
                        "  limit    4 GiB (Slurm job 11), 48% used\n"
                        "  job      not known, so the request is for this command alone\n"
                        "  request  #SBATCH --mem=2300M         # peak + 18%\n"
                        "           #SBATCH --time=00:05:00     # this command alone\n");
}

RUN_TESTS(T(the_request_is_the_roundest_size_in_the_range), T(each_syntax_has_its_own_lines),
          T(a_job_is_answered_in_the_form_that_it_used),
          T(every_line_reads_back_as_15_to_20_percent_above_the_need),
          T(following_the_advice_does_not_raise_it),
          T(the_need_is_the_ceiling_and_the_rest_of_the_job),
          T(a_job_that_asked_per_cpu_gets_that_form_first), T(a_share_that_is_enough_is_not_raised),
          T(each_ending_has_its_basis_and_note), T(some_runs_get_no_note_and_some_no_request),
          T(the_report_reads_as_designed))
