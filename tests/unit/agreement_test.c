/* Generated jobs get the same memory, time and CPUs from the wrapper, the site and the report. The
 * commands go through the real slots, second by second, and leave real records. */
#include <fcntl.h>
#include <unistd.h>

#include "peakmem/advice/advise.h"
#include "peakmem/record/json.h"
#include "peakmem/report/sources/history.h"
#include "peakmem/site/site.h"
#include "peakmem/text/layout.h"
#include "peakmem/wrapper/report.h"

#include "check.h"
#include "merging.h"

enum { COMMANDS_MAX = 24, LAST_SECOND = 4000 };
enum ending { ENDS_WELL, ENDS_IN_ERROR, ENDS_FOR_MEMORY, ENDS_FOR_TIME };

static const struct policy POLICY = {15};

static struct job {
    int64_t limit_mib, cpus, per_cpu;
    bool has_own_limits;
    int count;
    struct command {
        int start_s, end_s, step, rank, ranks;
        int64_t mib, millicpus;
        enum ending ending;
        struct slot *slot;
    } commands[COMMANDS_MAX];
} job;

static void add_command(uint64_t *seed, int start_s, int step, int rank, int ranks)
{
    job.commands[job.count++] =
        (struct command){start_s,
                         start_s + 20 + (int)next_random(seed, 400),
                         step,
                         rank,
                         ranks,
                         20 + next_random(seed, 900),
                         500 + 1000 * next_random(seed, 2),
                         next_random(seed, 12) ? ENDS_WELL : 1 + (enum ending)next_random(seed, 2)};
}

/* Stretches in turn, each of commands, steps or ranks at once; and one last command. */
static void generate(uint64_t *seed)
{
    job = (struct job){4096 << next_random(seed, 3), 8, next_random(seed, 2), next_random(seed, 2)};
    int now_s = (int)next_random(seed, 3) * 200 + 1;
    for (int stretch = (int)next_random(seed, 5), step = 0; stretch > 0; stretch--) {
        int kind = (int)next_random(seed, 3);
        int width = 1 + (int)next_random(seed, 4);
        for (int i = 0; i < width; i++)
            add_command(seed, now_s + (kind == 2 ? 0 : 7 * i),
                        kind ? step + (kind == 1 ? i : 0) : -1, kind == 2 ? i : -1,
                        kind == 2 ? width : -1);
        step += kind == 1 ? width : kind == 2;
        for (int i = 0; i < job.count; i++)
            now_s = (int)max_i64(now_s, job.commands[i].end_s + 1);
    }
    add_command(seed, now_s, -1, -1, -1);
    if (next_random(seed, 8) == 0)
        job.commands[job.count - 1].ending = ENDS_FOR_TIME;
}

static struct record *record_of(const struct command *command)
{
    draft(command->mib, command->start_s, command->end_s - command->start_s);
    record.schema = RECORD_SCHEMA;
    record.scheduler = "slurm";
    record.job_id = "7";
    record.job_start = EPOCH;
    record.time_limit_s = 7200;
    record.job_tasks = 1;
    record.cpus = record.job_cpus = job.cpus;
    record.limit_bytes = record.job_limit_bytes = job.limit_mib * MIB;
    record.limit_per_cpu = job.per_cpu;
    record.busiest_cpus = (double)command->millicpus / 1000;
    record.rank = command->rank;
    record.ranks = command->ranks;
    if (command->step >= 0)
        record.step_id = record.launch_id = format("%d", command->step);
    if (command->step >= 0 && command->rank < 0 && job.has_own_limits) {
        record.cpus = 4;
        record.limit_bytes /= 2;
    }
    record.exit_code = command->ending != ENDS_WELL;
    record.killed_for = command->ending == ENDS_FOR_MEMORY ? KILLED_FOR_OOM
                        : command->ending == ENDS_FOR_TIME ? KILLED_FOR_TIME_LIMIT
                                                           : KILLED_FOR_NOTHING;
    return &record;
}

static struct record *through_json(const struct record *written)
{
    struct text line = {0};
    json_add_record(&line, written, false);
    struct record *read = record_from(format("%s", line.data));
    text_free(&line);
    return read;
}

/* The lines to paste, without their remarks. */
static const char *pasted(const char *text)
{
    const char *lines = "";
    for (const char *at = text; (at = strstr(at, "#SBATCH ")); at += 8)
        lines = format("%s%.*s;", lines, (int)strcspn(at + 8, " \n"), at + 8);
    return lines;
}

static struct slot items[COMMANDS_MAX + 1];
static struct step_totals steps;
static struct text said;
static struct text output;

static struct slots slots_of(struct slot *own)
{
    return (struct slots){items, COUNT_OF(items), own};
}

static void end_command(const struct command *command)
{
    struct job_view view = slots_view(slots_of(command->slot));
    struct offer offer = advise(record_of(command), &view, &POLICY);
    slots_end(slots_of(command->slot), &record);
    text_truncate(&said, 0);
    layout_request(&said, &record, &offer.advice, "");
    report_add(&output, &record, (struct report_style){.offer = &offer});
    collection_add(&collection, through_json(&record));
}

static void run_job(void)
{
    memset(items, 0, sizeof items);
    text_truncate(&output, 0);
    for (int second = 0; second < LAST_SECOND; second++) {
        for (struct command *command = job.commands; command < job.commands + job.count;
             command++) {
            if (second == command->end_s)
                end_command(command);
            if (second != command->start_s)
                continue;
            for (command->slot = items; command->slot->is_open;)
                command->slot++;
            slots_begin(slots_of(command->slot), EPOCH + second);
            command->slot->total.commands++;
            struct holding held = {command->mib * MIB, .millicpus = command->millicpus};
            slots_hold(slots_of(command->slot), held, held, EPOCH + second);
        }
    }
}

static void take_record(void *state, const struct record *read)
{
    collection_add(state, read);
}

static const char *read_back(const struct text *text)
{
    static struct history history;
    history = (struct history){.import = {take_record, NULL, &collection}};
    write_file("slurm-7.out", text_string(text));
    int fd = open("slurm-7.out", O_RDONLY);
    begin();
    assert_int_equal(history_read(&history, fd, false), 0);
    history_free(&history);
    close(fd);
    return collection.entry_count ? pasted(merged()) : "";
}

static double first_mib(const char *lines)
{
    return number_after(lines, "=") * (strchr(lines, ';')[-1] == 'G' ? 1024 : 1);
}

TEST(a_jobs_output_gives_the_request_that_it_printed)
{
    uint64_t seed = 21;

    for (int round = 0; round < 400; round++) {
        generate(&seed);
        begin();
        run_job();
        const char *wrapper = pasted(text_string(&said));
        struct job_view view = slots_view(slots_of(items));
        text_truncate(&said, 0);
        site_report_add(&said, &record, &view, &steps, &POLICY);
        const struct text *texts[] = {&output, &said};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            const char *read = read_back(texts[i]);
            /* Beside a kill for memory no time is read, and a step's share is rounded up. */
            if (strstr(output.data, "for memory"))
                assert_memory_equal(read, wrapper, strlen(read));
            else if (job.has_own_limits && job.per_cpu && *wrapper)
                assert_between(first_mib(read), first_mib(wrapper), 1.05 * first_mib(wrapper));
            else
                assert_string_equal(read, wrapper);
            assert_int_equal(!*read, !*wrapper);
        }
    }
    text_free(&said);
    text_free(&output);
    begin();
}

TEST(all_three_programs_give_a_job_the_same_request)
{
    uint64_t seed = 17;
    int with_lines[3] = {0};
    for (int round = 0; round < 400; round++) {
        generate(&seed);
        begin();
        run_job();
        const char *wrapper = pasted(text_string(&said));
        assert_string_equal(pasted(merged()), wrapper);

        /* To a site the last command is the script, which ends after all the rest. */
        struct job_view view = slots_view(slots_of(items));
        text_truncate(&said, 0);
        site_report_add(&said, &record, &view, &steps, &POLICY);
        if (!strstr(text_string(&said), "about right"))
            assert_string_equal(pasted(text_string(&said)), wrapper);
        with_lines[0] += strstr(wrapper, "--mem") != NULL;
        with_lines[1] += strstr(wrapper, "--time") != NULL;
        with_lines[2] += strstr(wrapper, "--cpus") != NULL;
    }
    assert_true(with_lines[0] > 300 && with_lines[1] > 150 && with_lines[2] > 30);
    text_free(&said);
    begin();
}

RUN_TESTS(T(a_jobs_output_gives_the_request_that_it_printed),
          T(all_three_programs_give_a_job_the_same_request))
