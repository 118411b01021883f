/* Each source's output, from text to records. */
#include "reading.h"

TEST(a_slurm_job_has_its_own_rows_names_and_its_steps_memory)
{
    struct record *run = only_run(
        "MaxRSS|State|JobID|JobIDRaw|User|Account|Partition|Elapsed|Timelimit|ReqMem|JobName\n"
        "|COMPLETED|40_7|48|ada|lab|long|1-00:00:05|2-00:00:00|8G|fit a|b\n"
        "3145728K|COMPLETED|40_7.batch|48.batch||lab||1-00:00:05|||batch\n");
    assert_string_equal(run->source, "sacct");
    assert_string_equal(format("%s %s %s %s %s", run->label, run->job_id, run->array_job_id,
                               run->user, run->partition),
                        "fit a|b 48 40 ada long");
    assert_int_equal(run->array_task_id, 7);
    assert_int_equal(run->peak_bytes, 3 * GIB);
    assert_int_equal(run->limit_bytes, 8 * GIB);
    assert_int_equal(run->time_limit_s, 172800);
    assert_between(run->elapsed_s, 86405, 86405);
    assert_false(record_failed(run));
}

TEST(one_tasks_figure_is_scaled_to_the_tasks_on_a_node)
{
    static const char HEADER[] = "JobID|NNodes|NTasks|AllocCPUS|MaxRSS|TRESUsageInTot\n";
    assert_int_equal(only_run(format("%s1|2||8||\n1.0|2|8|8|1G|\n", HEADER))->peak_bytes, 4 * GIB);
    assert_int_equal(
        only_run(format("%s1|1||8||\n1.0|1|8|8|1G|cpu=00:01:00,mem=1500M,vmem=9G\n", HEADER))
            ->peak_bytes,
        1500 * MIB);
    /* Where nothing tells how many nodes there were, one may have held all. */
    assert_int_equal(only_run("JobID|NTasks|MaxRSS\n1||\n1.0|8|1G\n")->peak_bytes, 8 * GIB);
    /* The script's CPUs show that the first node got six of the eight. */
    assert_int_equal(
        only_run(format("%s1|2||8||\n1.batch|1|1|6|1M|\n1.0|2|8|8|1G|\n", HEADER))->peak_bytes,
        6 * GIB);
}

TEST(an_unknown_number_of_tasks_is_said)
{
    struct record *run = only_run("JobID|AllocCPUS|MaxRSS\n1|8|\n1.0|8|1G\n");
    assert_int_equal(run->coverage, COVERAGE_ONE_TASK);
    assert_contains(note_of(run), "number of tasks is unknown");
    assert_int_equal(only_run("JobID|AllocCPUS|MaxRSS\n1|8|\n1.batch|8|1G\n")->coverage,
                     COVERAGE_UNKNOWN);
}

TEST(steps_add_up_only_where_they_ran_at_once)
{
    static const char JOB[] = "JobID|NTasks|Start|Elapsed|MaxRSS\n"
                              "1||2026-01-01T10:00:00|00:20:00|\n"
                              "1.batch|1|2026-01-01T10:00:00|00:20:00|100M\n"
                              "1.0|1|2026-01-01T10:00:00|00:10:00|1G\n"
                              "1.1|1|2026-01-01T10:";
    assert_int_equal(only_run(format("%s05:00|00:10:00|2G\n", JOB))->peak_bytes, 3 * GIB);
    struct record *in_turn = only_run(format("%s10:00|00:10:00|2G\n", JOB));
    assert_int_equal(in_turn->peak_bytes, 2 * GIB);
    assert_int_equal(in_turn->ceiling_bytes, 2 * GIB + 100 * MIB);
}

TEST(the_limit_is_one_nodes_in_every_slurm_version)
{
    static const struct {
        const char *cells;
        int64_t bytes;
    } CASES[] = {{"1000Mc|", 4000 * MIB},
                 {"6Gn|", 6 * GIB},
                 {"12G|", 6 * GIB},
                 {"0n|", UNKNOWN},
                 {"18446744073709551616.00M|", UNKNOWN},
                 {"0?|", UNKNOWN},
                 {"0|cpu=8,mem=20G,node=2", 10 * GIB}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(only_run(format("JobID|MaxRSS|NNodes|NCPUS|ReqMem|AllocTRES\n1||2|8|%s\n",
                                         CASES[i].cells))
                             ->limit_bytes,
                         CASES[i].bytes);
}

TEST(slurms_states_become_our_outcomes)
{
    struct reading reading = read_whole("JobID|State|ExitCode|MaxRSS|\n"
                                        "1|COMPLETED|0:0||\n1.0|OUT_OF_MEMORY|0:125|1G|\n"
                                        "2|TIMEOUT|0:0||\n2.batch|CANCELLED|0:15|1G|\n"
                                        "3|FAILED|7:0||\n4|CANCELLED by 51|0:0||\n"
                                        "5_[1-9]|PENDING|0:0||\n6|RUNNING|0:0||\n",
                                        5);
    assert_int_equal(reading.runs[0]->killed_for, KILLED_FOR_OOM);
    assert_int_equal(reading.runs[1]->killed_for, KILLED_FOR_TIME_LIMIT);
    assert_int_equal(reading.runs[2]->exit_code, 7);
    assert_true(record_failed(reading.runs[3]));
    assert_int_equal(reading.runs[4]->state, STATE_RUNNING);
}

TEST(a_zero_or_missing_figure_is_unknown)
{
    struct reading reading = read_whole("JobID|MaxRSS\n1|\n1.batch|0\n2|\n2.batch|0.00G\n3|\n", 3);
    for (size_t i = 0; i < reading.count; i++)
        assert_int_equal(reading.runs[i]->peak_bytes, UNKNOWN);
    assert_contains(note_of(reading.runs[0]), "no figure");
}

TEST(fixed_width_has_blank_cells_and_cut_ids)
{
    struct reading reading = read_whole("JobID           JobName      State     MaxRSS \n"
                                        "------------ ---------- ---------- ---------- \n"
                                        "12345678_10+     my job OUT_OF_ME+            \n"
                                        "12345678_10+      batch OUT_OF_ME+      2.50G \n"
                                        "12345678_10+     extern  COMPLETED         1M \n"
                                        "12345678_10+     my job  COMPLETED\n"
                                        "12345678_10+      batch  COMPLETED         1G\n",
                                        2);
    assert_string_equal(reading.runs[0]->label, "my job");
    assert_int_equal(reading.runs[0]->peak_bytes, 2560 * MIB);
    assert_int_equal(reading.runs[0]->killed_for, KILLED_FOR_OOM);
    assert_int_equal(reading.runs[1]->peak_bytes, GIB);
    assert_int_equal(reading.runs[1]->array_task_id, UNKNOWN);
}

TEST(a_time_too_long_for_its_column_costs_only_itself)
{
    struct record *run = only_run("JobID   Timelimit   TotalCPU MaxRSS\n"
                                  "------ ---------- ---------- ------\n"
                                  "1      14-00:00:+ 99-00:00:+       \n"
                                  "1.bat+            99-00:00:+     2G\n");
    assert_int_equal(run->peak_bytes, 2 * GIB);
    assert_int_equal(run->time_limit_s, UNKNOWN);
    assert_true(run->user_s < 0);
}

TEST(the_memory_column_alone_is_enough)
{
    assert_int_equal(only_run("    MaxRSS \n---------- \n           \n   102400K \n")->peak_bytes,
                     100 * MIB);
}

TEST(a_job_with_a_row_that_cannot_be_read_is_skipped_whole)
{
    assert_string_equal(faults_of("JobID|MaxRSS\n1|\n1.batch|5M\n1.0|123456789+\n2|\n", 1),
                        "4: column 2 (MaxRSS): \"123456789+\" is cut short; sacct -P prints it "
                        "whole; the run is skipped\n");
    assert_contains(faults_of("JobID|MaxRSS\n1|\n1.batch|512K\n1.0|2097", 0),
                    "the file ends within it");
    assert_contains(faults_of("JobID|State|MaxRSS\n1|FAILED|\n1.batch|FAILED\n", 0),
                    "3: the row has 2 cells, and the header 3");
    assert_contains(faults_of("JobID|MaxRSS\n1|\n2|\n1.batch|5M\n", 2), "sort the rows");
}

TEST(output_without_memory_is_refused_with_the_remedy)
{
    assert_contains(faults_of("JobID|State\n7|FAILED\n7.batch|FAILED\n8_2|FAILED\n", 0),
                    "Run peakmem-report --job=7,");
    assert_contains(faults_of("name\tnative_id\trealtime\nA\t1\t5s\n", 0), "Add peak_rss");
    assert_contains(faults_of("label,elapsed_s\na,5\n", 0), "Call that column peak_bytes");
}

TEST(seff_gives_one_nodes_share)
{
    struct record *run = only_run("Job ID: 91\nArray Job ID: 90_3\nUser/Group: ada/lab\n"
                                  "State: FAILED (exit code 3)\nNodes: 2\nCores per node: 4\n"
                                  "Job Wall-clock time: 1-00:00:00\n"
                                  "Memory Utilized: 6.00 GB (estimated maximum)\n"
                                  "Memory Efficiency: 37.50% of 16.00 GB (2.00 GB/core)\n");
    assert_int_equal(run->peak_bytes, 3 * GIB);
    assert_int_equal(run->limit_bytes, 8 * GIB);
    assert_int_equal(run->limit_per_cpu, 1);
    assert_int_equal(run->exit_code, 3);
    assert_int_equal(run->array_task_id, 3);
    assert_string_equal(run->user, "ada");
    assert_contains(note_of(run), "spread evenly");
    assert_contains(faults_of("Job ID: 1\nState: COMPLETED\nMemory Utilized: 6.0", 0),
                    "3: Memory Utilized: \"6.0\" has no unit");
}

TEST(qstat_joins_wrapped_values_and_knows_why_pbs_killed)
{
    struct reading reading = read_whole(
        "Job Id: 5[2].server\n    Job_Name = long_na\n\tme\n    Job_Owner = ada@login\n"
        "    resources_used.mem = 4194304kb\n    resources_used.walltime = 30:00:00\n"
        "    job_state = F\n    Resource_List.select = 2:ncpus=4:me\n\tm=3gb\n"
        "    Exit_status = -27\n\n"
        "Job Id: 6.server\n    job_state = Q\n\n"
        "Job Id: 7.server\n    job_state = C\n    resources_used.mem = 0kb\n"
        "    Resource_List.nodes = 1:ppn=4\n    Resource_List.pmem = 1gb\n    exit_status = 271\n",
        2);
    struct record *pbs = reading.runs[0];
    assert_string_equal(format("%s %s %s", pbs->label, pbs->user, pbs->scheduler),
                        "long_name ada pbs");
    assert_int_equal(pbs->peak_bytes, 2 * GIB);
    assert_int_equal(pbs->limit_bytes, 3 * GIB);
    assert_int_equal(pbs->killed_for, KILLED_FOR_OOM);
    assert_between(pbs->elapsed_s, 108000, 108000);
    struct record *torque = reading.runs[1];
    assert_int_equal(torque->peak_bytes, UNKNOWN);
    assert_int_equal(torque->limit_bytes, 4 * GIB);
    assert_int_equal(torque->signal, 15);
}

TEST(a_host_that_is_listed_again_counts_once)
{
    static const char *const JOBS[] = {
        "Job Id: 5.server\n    resources_used.mem = 6gb\n    exec_host = n1/0*4+n2/0*4+n1/1\n",
        "Subject: Job 5: <fit> in cluster <c> Done\n"
        "Job was executed on host(s) <4*n1>, in queue <long>\n    <4*n2>\n    <n1>\n"
        "Resource usage summary:\n    Max Memory :   6 GB\n"};
    EACH_IN (job, JOBS)
        assert_int_equal(only_run(*job)->peak_bytes, 3 * GIB);
}

#define TRACE "hash\tname\tstatus\texit\tduration\trealtime\t%cpu\tpeak_rss\tmemory\n"

TEST(a_trace_reads_the_same_in_human_and_raw_units)
{
    struct reading reading =
        read_whole(TRACE "ab/01\tWF:ALIGN (s (1))\tCOMPLETED\t0\t9m\t1m 30s\t200.0%\t1.5 GB\t4 GB\n"
                         "ab/02\tWF:ALIGN\tCOMPLETED\t0\t540000\t90000\t200.0\t1610612736\t"
                         "4294967296\n",
                   2);
    for (size_t i = 0; i < reading.count; i++) {
        assert_string_equal(reading.runs[i]->label, "WF:ALIGN");
        assert_int_equal(reading.runs[i]->peak_bytes, 1536 * MIB);
        assert_int_equal(reading.runs[i]->limit_bytes, 4 * GIB);
        assert_between(reading.runs[i]->elapsed_s, 90, 90);
        assert_between(reading.runs[i]->user_s, 180, 180);
    }
}

TEST(lsf_kills_a_task_for_memory_with_130_or_no_status)
{
    struct reading reading = read_whole(TRACE "ab/01\tA\tFAILED\t130\t9m\t5s\t-\t-\t2 GB\n"
                                              "ab/02\tA\tFAILED\t-\t9m\t5s\t-\t-\t2 GB\n"
                                              "ab/03\tA\tABORTED\t130\t9m\t5s\t-\t-\t2 GB\n"
                                              "ab/04\tA\tFAILED\t-\t-\t-\t-\t-\t2 GB\n",
                                        4);
    for (size_t i = 0; i < reading.count; i++)
        assert_int_equal(reading.runs[i]->killed_for == KILLED_FOR_OOM, i < 2);
}

TEST(a_task_takes_as_long_as_its_staging_does)
{
    struct reading reading = read_whole(
        "name\tstatus\tstart\tcomplete\trealtime\t%cpu\tpeak_rss\n"
        "A\tCOMPLETED\t2026-03-01 09:00:00.000\t2026-03-01 09:10:00.000\t1m\t100%\t1 GB\n",
        1);
    assert_between(reading.runs[0]->elapsed_s, 600, 600);
    assert_between(reading.runs[0]->user_s, 60, 60);
}

TEST(a_resumed_task_counts_once_and_a_kill_is_named)
{
    struct reading reading = read_whole(TRACE "ab/01\tA\tCOMPLETED\t0\t9m\t5s\t-\t1 GB\t-\n" TRACE
                                              "ab/01\tA\tCACHED\t0\t9m\t5s\t-\t1 GB\t-\n"
                                              "ab/02\tA\tFAILED\t137\t9m\t5s\t-\t-\t2 GB\n"
                                              "ab/03\tA\tFAILED\t140\t9m\t5s\t-\t-\t2 GB\n",
                                        3);
    assert_int_equal(reading.runs[1]->killed_for, KILLED_FOR_OOM);
    assert_int_equal(reading.runs[2]->killed_for, KILLED_FOR_TIME_LIMIT);
}

TEST(a_plain_benchmark_takes_its_rule_from_its_path)
{
    static const char *const PATHS[] = {"/w/benchmarks/sort/a.tsv", "/w/benchmarks/sort/a/b.tsv",
                                        "/w/benchmarks/a.sort.benchmark.txt", "/w/sort.a.tsv"};
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        struct reading reading =
            read_at(PATHS[i], "s\th:m:s\tmax_rss\tmax_pss\n61.5\t0:01:01\t400.00\t100.00\n"
                              "0.01\t0:00:00\tNA\tNA\n");
        assert_string_equal(reading.runs[0]->label, "sort");
        assert_int_equal(reading.runs[0]->peak_bytes, 100 * MIB);
        assert_int_equal(reading.runs[0]->ceiling_bytes, 400 * MIB);
        assert_int_equal(reading.runs[1]->peak_bytes, UNKNOWN);
    }
}

TEST(an_extended_benchmark_reads_the_same_as_a_table_and_as_json)
{
    struct reading reading = read_whole(
        "s\tmax_rss\trule_name\tthreads\tresources\tinput_size_mb\n"
        "9.5\t300\tz\xc3\xa4hle\t4\t{'_cores': 4, 'mem_mb': 900}\t{'a, b': 1.5, 'c': 2.5}\n"
        "{\"s\": \"9.5\", \"max_rss\": 300, \"rule_name\": \"z\\u00e4hle\", \"threads\": 4, "
        "\"params\": {\"s\": 1}, \"resources\": {\"mem_mb\": 900}, \"input_size_mb\": {\"a\": "
        "4}}\n",
        2);
    for (size_t i = 0; i < reading.count; i++) {
        assert_string_equal(reading.runs[i]->label, "z\xc3\xa4hle");
        assert_int_equal(reading.runs[i]->limit_bytes, 900000000);
        assert_int_equal(reading.runs[i]->cpus, 4);
        assert_between(reading.runs[i]->elapsed_s, 9.5, 9.5);
        assert_mib(reading.runs[i]->input_size, 4, 4);
    }
}

TEST(a_plain_table_takes_units_and_leaves_out_its_total)
{
    struct reading reading = read_whole("Label;Input Size;Peak Bytes;Elapsed S\n"
                                        "\"a;\"\"b\"\"\";2 GiB;1,5G;1h\nc;500;300M;2,5\n"
                                        "Total;500;1.8G;3602,5\n",
                                        2);
    assert_string_equal(reading.runs[0]->label, "a;\"b\"");
    assert_int_equal(reading.runs[0]->input_unit, INPUT_UNIT_BYTES);
    assert_int_equal(reading.runs[0]->peak_bytes, 1536 * MIB);
    assert_between(reading.runs[1]->input_size, 500, 500);
    assert_between(reading.runs[1]->elapsed_s, 2.5, 2.5);
    assert_contains(faults_of("label,peak_mib\na,1,5\n", 0), "2: the row has 3 cells");
    assert_contains(faults_of("label,peak_mib\na,\"1,500\"\n", 0), "decimal comma");
    assert_contains(faults_of("label;peak_mib\na;1.500\nb;1.500,5\n", 1),
                    "2: column 2 (peak_mib): \"1.500\" may have a decimal point");
}

TEST(records_and_several_kinds_of_output_may_share_a_file)
{
    struct reading reading =
        read_whole("My jobs, with MaxRSS and JobID as asked:\n"
                   "$ sacct -P -o JobID,MaxRSS\nJobID|MaxRSS\n1|\n1.batch|1G\n"
                   "and 2 more from today\n$ seff 2\nJob ID: 2\n"
                   "Memory Utilized: 2.00 GB\n"
                   "{\"schema\":1,\"command\":[\"a\"],\"peak_bytes\":3221225472}\n"
                   "label,peak_mib\nb,4096\nThank you\n",
                   4);
    for (size_t i = 0; i < reading.count; i++)
        assert_int_equal(reading.runs[i]->peak_bytes, (int64_t)(i + 1) * GIB);
}

TEST(input_past_a_limit_is_refused)
{
    assert_contains(faults_of(format("label,peak_mib\na,1\n%*s,1\n", LINE_BYTES_MAX, "b"), 1),
                    "3: the line is longer than the limit of 128 KiB");
    struct text wide = {0};
    text_add(&wide, "label,peak_mib");
    text_repeat(&wide, ",x", COLUMNS_MAX);
    assert_contains(faults_of(format("%s\n", wide.data), 0), "limit of 500 columns");
    text_free(&wide);
}

#define STEPS "JobID|JobName|Start|Elapsed|AllocCPUS|NNodes|NTasks|NodeList|MaxRSS\n"
#define AT_NINE "|2026-03-01T09:00:00|00:30:00|"

static struct record *four_steps_on(const char *job, const char *const nodes[4], int job_cpus)
{
    const char *text = format(STEPS "9|t" AT_NINE "%d|2||%s|\n", job_cpus, job);
    for (int i = 0; i < 4; i++)
        text = format("%s9.%d|c" AT_NINE "1|1|1|%s|%dG\n", text, i, nodes[i], i < 2 ? 10 : 1);
    return only_run(text);
}

TEST(steps_add_up_on_their_own_nodes_or_as_badly_as_the_cpus_allow)
{
    static const char *const TOGETHER[] = {"n09", "n09", "n10", "n10"};
    static const char *const APART[] = {"n09", "n10", "n09", "n10"};
    static const char *const UNSAID[] = {"", "", "", ""};
    assert_int_equal(four_steps_on("n[09-10]", TOGETHER, 4)->peak_bytes, 20 * GIB);
    assert_int_equal(four_steps_on("n[09-10]", APART, 4)->peak_bytes, 11 * GIB);
    assert_int_equal(four_steps_on("", UNSAID, 4)->peak_bytes, 20 * GIB);
    assert_int_equal(four_steps_on("", UNSAID, 6)->peak_bytes, 21 * GIB);
}

TEST(generated_steps_need_what_their_fullest_node_held)
{
    enum { NODES = 4, MINUTES = 20 };
    for (uint64_t round = 1; round <= 200; round++) {
        uint64_t seed = round;
        int64_t held[NODES][MINUTES] = {0};
        int64_t most = 0;
        const char *text = STEPS "9|t" AT_NINE "64|4||n[08-11]-ib|\n";
        for (int step = 0; step < 8; step++) {
            int first = (int)next_random(&seed, NODES);
            int nodes = 1 + (int)next_random(&seed, NODES - first);
            int start = (int)next_random(&seed, MINUTES / 2);
            int minutes = 1 + (int)next_random(&seed, MINUTES / 2);
            int gib = 1 + (int)next_random(&seed, 9);
            const char *list = nodes > 1 ? format("n[%02d-%02d]-ib", 8 + first, 7 + first + nodes)
                                         : format("n%02d-ib", 8 + first);
            text = format("%s9.%d|c|2026-03-01T09:%02d:00|00:%02d:00|%d|%d|%d|%s|%dG\n", text, step,
                          start, minutes, nodes, nodes, nodes, list, gib);
            for (int i = 0; i < nodes * minutes; i++)
                most = max_i64(most, held[first + i % nodes][start + i / nodes] += gib);
        }
        assert_int_equal(only_run(text)->peak_bytes, most * GIB);
    }
}

TEST(the_script_counts_only_beside_steps_on_its_node)
{
    static const char JOB[] =
        STEPS "9|wrf" AT_NINE "128|2||%s|\n9.batch|batch" AT_NINE "64|1|1|%s|150G\n"
              "9.0|%s" AT_NINE "64|1|1|%s|140G\n";
    assert_int_equal(only_run(format(JOB, "n[1-2]", "n1", "a", "n2"))->ceiling_bytes, 150 * GIB);
    assert_int_equal(only_run(format(JOB, "n[1-2]", "n2", "a", "n2"))->ceiling_bytes, 290 * GIB);
    assert_int_equal(only_run(format(JOB, "", "", "orted", ""))->ceiling_bytes, 150 * GIB);
    assert_int_equal(only_run(format(JOB, "", "", "a", ""))->ceiling_bytes, 290 * GIB);
}

TEST(only_cpus_that_have_memory_count)
{
    static const struct {
        const char *cells;
        int64_t cpus;
    } CASES[] = {{"4|8|32G|", 4},       {"4|8|32G|mem=32G", 4}, {"4|8|32G|mem=64G", 8},
                 {"|8|8Gc|mem=32G", 4}, {"1|128|2G|", 128},     {"1|128|2G|mem=128G", 64}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(
            only_run(format("JobID|MaxRSS|ReqCPUS|AllocCPUS|ReqMem|AllocTRES\n1|1G|%s\n",
                            CASES[i].cells))
                ->cpus,
            CASES[i].cpus);
}

TEST(a_job_that_asked_for_each_gpu_is_known)
{
    static const char JOB[] =
        "JobID|MaxRSS|ReqMem|AllocTRES|SubmitLine\n1|1G|%s|gres/gpu=2,mem=8G|%s\n";

    assert_int_equal(only_run(format(JOB, "8G", "sbatch --mem-per-gpu=4G a.sh"))->limit_gpus, 2);
    assert_int_equal(only_run(format(JOB, "8G", "sbatch --mem=8G a.sh"))->limit_gpus, UNKNOWN);
}

TEST(sacct_with_any_columns)
{
    struct record *alone = only_run("MaxRSS\n------\n      \n  200M\n  300M\n     0\n");
    assert_int_equal(alone->peak_bytes, 300 * MIB);
    assert_string_equal(alone->source, "sacct");
    assert_int_equal(
        read_whole("JobName|MaxRSS\na|\nbatch|1G\nb|\nbatch|2G\n", 2).runs[1]->peak_bytes, 2 * GIB);

    struct reading reading = read_at(NULL, "JobID|State|ReqMem|MaxVMSize\n1|OUT_OF_MEMORY|4G|\n"
                                           "1.batch|OUT_OF_MEMORY||9G\n2|COMPLETED|4G|\n");
    assert_int_equal(reading.count, 1);
    assert_int_equal(reading.runs[0]->peak_bytes, UNKNOWN);
    assert_int_equal(reading.runs[0]->limit_bytes, 4 * GIB);
    assert_contains(reading.faults, "--job=2");
}

TEST(sstats_job_has_not_finished)
{
    static const char *const TABLES[] = {"JobID|MaxRSS|NTasks\n7.extern|1M|1\n7.batch|6G|1\n",
                                         "JobID|MaxRSS|NTasks\n7.0|2G|1\n7.1|2G|2\n",
                                         "MaxRSS\n------\n    6G\n"};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        assert_int_equal(only_run(TABLES[i])->state, STATE_RUNNING);
        assert_int_equal(only_run(TABLES[i])->peak_bytes, 6 * GIB);
    }
}

TEST(pbs_is_told_from_torque_and_each_has_its_own_statuses)
{
    static const char JOB[] =
        "Job Id: 1.a\n resources_used.mem = 5gb\n job_state = %s\n exit_status = %d\n";
    assert_int_equal(only_run(format(JOB, "C", -10))->killed_for, KILLED_FOR_OOM);
    assert_int_equal(only_run(format(JOB, "C", -11))->killed_for, KILLED_FOR_TIME_LIMIT);
    assert_int_equal(only_run(format(JOB, "F", -11))->killed_for, KILLED_FOR_NOTHING);
    assert_string_equal(only_run(format(JOB, "R\n project = p", 0))->scheduler, "pbs");
    assert_string_equal(only_run(format(JOB, "R\n exec_port = 1", 0))->scheduler, "torque");
    assert_int_equal(only_run("    resources_used.mem = 1024kb\n")->peak_bytes, MIB);
}

TEST(qhist_is_read_in_each_of_its_layouts)
{
    static const char *const TABLES[] = {
        "Job ID User Nodes NCPUs NGPUs Finish  Mem(GB) CPU(%) Elap(h)\n"
        "41     ada      2     8     0 27-1802    20.0   99.0    1.50\n",
        "Job ID Nodes Finish Time Req Mem Used Mem(GB) Avg CPU (%) Elapsed (m) Job Name\n"
        "41         2 07-27T18:02    40.0         20.0        99.0       90.00 fit\n",
        "Job ID Nodes NGPUs     End   Mem   CPU Elap\n------ ----- ----- ------- ----- ----- ----\n"
        "41         2     - 27-1802 20.00 99.00 1.50\n\nAverages across 1 jobs:\n\n"
        "Job ID Nodes NGPUs     End   Mem   CPU Elap\n-       2.00  0.00       - 20.00 99.00 "
        "1.50\n",
        "Job ID,User,Nodes,Used Mem (GB),Elapsed (h),Job Name\n41.pbs,ada,2,20.0,1.5,fit\n"};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        struct record *run = only_run(TABLES[i]);
        assert_string_equal(format("%s %s", run->source, run->scheduler), "qhist pbs");
        assert_int_equal(run->peak_bytes, 10 * GIB);
        assert_between(run->elapsed_s, 5400, 5400);
    }
}

TEST(qacct_gives_use_and_virtual_size_and_the_limit_that_was_met)
{
    static const char JOB[] =
        "=========\nqname all.q\njobname fit\njobnumber 5\ntaskid 3\nslots 2\n"
        "failed %s\nexit_status 137\nru_wallclock %ds\nru_maxrss 2.000MB\n"
        "mem 99.000GBs\nmaxvmem 3.000GB\nmaxrss 0.000\n"
        "category -l h_rt=1:00:00,h_vmem=2G -pe smp 2\n";
    static const char LIMIT[] = "37  : qmaster enforced h_rt, h_cpu, or h_vmem limit";
    struct reading reading = read_whole(
        format("%s%s%s", format(JOB, "0", 60), format(JOB, LIMIT, 60), format(JOB, LIMIT, 3601)),
        3);
    assert_int_equal(reading.runs[0]->peak_bytes, 2 * GIB);
    assert_int_equal(reading.runs[0]->virtual_bytes, 3 * GIB);
    assert_int_equal(reading.runs[0]->limit_bytes, 4 * GIB);
    assert_int_equal(reading.runs[0]->array_task_id, 3);
    assert_int_equal(reading.runs[1]->killed_for, KILLED_FOR_OOM);
    assert_int_equal(reading.runs[2]->killed_for, KILLED_FOR_TIME_LIMIT);

    struct record *resident =
        only_run("jobname a\nru_maxrss 1024\nmaxvmem 150.000MB\ncategory -l h_vmem=900M\n");
    assert_int_equal(resident->peak_bytes, 150 * MIB);
    assert_int_equal(resident->virtual_bytes, UNKNOWN);
    assert_int_equal(resident->coverage, COVERAGE_GAPS);
}

TEST(a_file_cut_within_its_last_figure_is_noticed_and_one_that_only_lacks_a_newline_is_not)
{
    static const char *const CUTS[][2] = {
        {"JobID|MaxRSS\n1|\n1.batch|41943040", "K"},
        {"JobID|MaxRSS\n1|\n1.batch|2.00", "G"},
        {"JobID|TRESUsageInTot\n1|\n1.batch|cpu=00:01:00,mem=41943040", "K"},
        {"JobID|AllocCPUS|MaxRSS|NTasks\n1|16||\n1.0|16|1G|1", "6"},
        {"Job ID User NGPUs Mem(GB)\n1 ada 0 1", "9.5"},
        {"jobname a\nmaxvmem 25", "G"},
        {"Job Id: 1\nresources_used.mem = 41943040", "kb"},
        {"Job ID: 1\nMemory Utilized: 5.00", " GB"},
        {"name\trealtime\tpeak_rss\nA\t5s\t690", " MB"},
        {"s\tmax_rss\n60\t82", "0.50"},
        {"label,peak_bytes\na,4194", "3040"},
    };
    for (size_t i = 0; i < COUNT_OF(CUTS); i++) {
        assert_string_not_equal(faults_of(CUTS[i][0], 0), "");
        assert_true(only_run(format("%s%s", CUTS[i][0], CUTS[i][1]))->peak_bytes > 30 * MIB);
    }
}

TEST(only_the_last_row_can_be_a_total)
{
    struct reading reading = read_whole("label,peak_mib\na,1\nSum,900\nb,2\nTotal,903\n", 3);
    assert_string_equal(reading.runs[1]->label, "Sum");
    assert_int_equal(reading.runs[2]->peak_bytes, 2 * MIB);
}

RUN_TESTS(T(a_slurm_job_has_its_own_rows_names_and_its_steps_memory),
          T(one_tasks_figure_is_scaled_to_the_tasks_on_a_node),
          T(an_unknown_number_of_tasks_is_said), T(steps_add_up_only_where_they_ran_at_once),
          T(the_limit_is_one_nodes_in_every_slurm_version), T(slurms_states_become_our_outcomes),
          T(a_zero_or_missing_figure_is_unknown), T(fixed_width_has_blank_cells_and_cut_ids),
          T(a_time_too_long_for_its_column_costs_only_itself), T(the_memory_column_alone_is_enough),
          T(a_job_with_a_row_that_cannot_be_read_is_skipped_whole),
          T(output_without_memory_is_refused_with_the_remedy), T(seff_gives_one_nodes_share),
          T(qstat_joins_wrapped_values_and_knows_why_pbs_killed),
          T(a_host_that_is_listed_again_counts_once),
          T(a_trace_reads_the_same_in_human_and_raw_units),
          T(a_resumed_task_counts_once_and_a_kill_is_named),
          T(lsf_kills_a_task_for_memory_with_130_or_no_status),
          T(a_task_takes_as_long_as_its_staging_does),
          T(a_plain_benchmark_takes_its_rule_from_its_path),
          T(an_extended_benchmark_reads_the_same_as_a_table_and_as_json),
          T(a_plain_table_takes_units_and_leaves_out_its_total),
          T(records_and_several_kinds_of_output_may_share_a_file), T(input_past_a_limit_is_refused),
          T(steps_add_up_on_their_own_nodes_or_as_badly_as_the_cpus_allow),
          T(generated_steps_need_what_their_fullest_node_held),
          T(the_script_counts_only_beside_steps_on_its_node), T(only_cpus_that_have_memory_count),
          T(a_job_that_asked_for_each_gpu_is_known), T(sacct_with_any_columns),
          T(sstats_job_has_not_finished), T(pbs_is_told_from_torque_and_each_has_its_own_statuses),
          T(qhist_is_read_in_each_of_its_layouts),
          T(qacct_gives_use_and_virtual_size_and_the_limit_that_was_met),
          T(a_file_cut_within_its_last_figure_is_noticed_and_one_that_only_lacks_a_newline_is_not),
          T(only_the_last_row_can_be_a_total))
