#include "peakmem/report/predict/prediction_notes.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "peakmem/advice/request_notes.h"
#include "peakmem/base/escape.h"
#include "peakmem/base/size.h"
#include "peakmem/base/words.h"
#include "peakmem/env/runtime.h"
#include "peakmem/report/sources/source.h"

/* Up to this many times the largest test, another test would cost about as much as the run. */
static const double REACH_WORTH_A_TEST = 8;

/* From here on, memory that did not grow says little. */
static const double FAR_REACH = 100;

/* A runtime sizes the job from this share of it. Its heap may take that share of its room. */
static const double RUNTIME_SHARE = 0.5;
static const double HEAP_SHARE = 0.85;

/* Files that are left out of the size are worth a word from this share of the largest test. */
static const double NOTABLE_FIXED_SHARE = 0.05;

enum { NAME_COLUMNS = 40 };

bool prediction_note_warns(const struct note *note)
{
    return !is_listed(note->code, "one_more_test not_following fixed_files source");
}

static const struct fit *memory_fit(const struct prediction *prediction)
{
    return &prediction->sample->fits[FIGURE_MEMORY];
}

static const struct input_file *main_input_of(const struct sample *sample, size_t *alike)
{
    return fixed_files_main_input(&sample->fixed, sample->largest->entries[0]->detail, alike);
}

/* Two digits are enough for a size to aim at. */
static struct phrase rough_size(const struct prediction *prediction, double size)
{
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; prediction->size.is_bytes && size >= 1000 && unit + 1 < COUNT_OF(UNITS); unit++)
        size /= 1024;
    size = strtod(phrase_of("%.2g", size).text, NULL);
    return prediction->size.is_bytes ? phrase_of("%g %s", size, UNITS[unit])
                                     : prediction_size_phrase(prediction, size);
}

/* Larger tests say more, unless they come close to the run itself. */
static struct phrase next_sizes(const struct prediction *prediction)
{
    const struct fit *fit = memory_fit(prediction);
    double first = fit->seen.points[0].size / 2;
    double second = first / 2;
    if (first == 0 ||
        4 * (double)fit->lacking_sizes * fit->largest_size <= prediction->size.value) {
        first = 2 * (fit->largest_size > 0 ? fit->largest_size : prediction->size.value / 32);
        second = 2 * first;
    }
    if (fit->lacking_sizes < 2)
        return rough_size(prediction, first);
    return phrase_of("%s and %s", rough_size(prediction, first).text,
                     rough_size(prediction, second).text);
}

static void note_refusal(const struct prediction *prediction, struct record *record)
{
    const struct sample *sample = prediction->sample;
    const struct fit *fit = memory_fit(prediction);
    if (sample->run_count == 0 && sample->other_unit_runs > 0)
        NOTE(record, "other_unit",
             "These runs have a count from --size, which cannot be set against bytes: give "
             "--predict a plain number, or a multiple such as 50x.");
    else if (sample->run_count == 0)
        NOTE(record, "no_input_size",
             "No run has both a peak and the size of its input, so there is no request. Run "
             "three tests of different sizes, and give each its size (or its files, with "
             "--input).");
    else if (!sample->largest)
        NOTE(record, "no_finished_run",
             "No run finished, so there is no request. Run three tests that do, of different "
             "sizes.");
    else if (fit->support == SUPPORT_ENOUGH)
        NOTE(record, "beyond_node",
             "No computer has that much memory, so there is no request: check the size, or split "
             "the input.");
    else
        NOTE(record, fit->support == SUPPORT_FEW_SIZES ? "few_sizes" : "close_sizes",
             "%s, so there is no request for %s. Test on about %s too.",
             fit->support == SUPPORT_CLOSE_SIZES
                 ? "The sizes that were tested are too close together to show how memory grows"
             : fit->size_count == 1 ? "One size cannot show how memory grows"
                                    : "Two sizes cannot show how memory grows",
             prediction->times_largest > 1 ? "a larger input" : "other files",
             next_sizes(prediction).text);
}

/* The usual reason for tests that were run and are not counted. */
static void note_pipeline(const struct sample *sample, struct record *record)
{
    const struct entry *run = sample->largest->entries[0];
    if (!run->names->label && strstr(run->names->command, " | ") &&
        sample->fits[FIGURE_MEMORY].support != SUPPORT_ENOUGH)
        NOTE(record, "pipeline",
             "A pipeline is named after its largest program, which may change from test to test: "
             "give every test the same --label to keep them together.");
}

static void note_left_out(const struct sample *sample, struct record *record)
{
    const struct job_run *run = sample->largest;
    if (sample->other_layout_runs > 0) {
        int64_t cpus = run->nodes[0].cpus;
        int64_t ranks = job_run_ranks(run);
        int64_t nodes = job_run_nodes(run);
        NOTE(record, "other_cpus",
             "This is for %s%s, and leaves out %" PRId64
             " run%s on other numbers of CPUs, ranks or nodes: give every test as many as the real "
             "run will have.",
             ranks > 1 || nodes > 1
                 ? phrase_of("%" PRId64 " rank%s on %" PRId64 " node%s with ", ranks,
                             plural(ranks, "s"), nodes, plural(nodes, "s"))
                       .text
                 : "",
             known(cpus) ? phrase_of("%" PRId64 " CPU%s", cpus, plural(cpus, "s")).text
                         : "no stated number of CPUs",
             sample->other_layout_runs, plural(sample->other_layout_runs, "s"));
    }
    if (sample->other_unit_runs > 0)
        NOTE(record, "other_unit", "%" PRId64 " run%s measured %s, and %s left out.",
             sample->other_unit_runs, sample->other_unit_runs == 1 ? " was" : "s were",
             sample->unit == INPUT_UNIT_COUNT ? "in bytes" : "by a count from --size",
             sample->other_unit_runs == 1 ? "is" : "are");
    if (sample->unsized_runs > 0)
        NOTE(record, "no_input_size",
             "%" PRId64 " run%s no input size or no peak, and %s left out.", sample->unsized_runs,
             sample->unsized_runs == 1 ? " has" : "s have",
             sample->unsized_runs == 1 ? "is" : "are");
}

static bool is_compressed(const char *name)
{
    const char *dot = strrchr(base_name(name), '.');
    return dot && is_listed(dot + 1, "gz bgz bz2 xz zst lz4 zip 7z");
}

static bool is_below_tests(const struct prediction *prediction)
{
    return prediction->size.value < memory_fit(prediction)->seen.points[0].size / 2;
}

/* Whether the tests' sizes seem to count files that the one named does not stand for. */
static bool may_lack_files(const struct prediction *prediction)
{
    const struct sample *sample = prediction->sample;
    const struct entry *run = sample->largest->entries[0];
    if (!prediction->target->is_one_file || prediction->adds_mates ||
        !known(prediction->high_bytes))
        return false;
    if (run->detail->input_origin != INPUT_ORIGIN_FOUND)
        return is_below_tests(prediction) && prediction->size.value > 0;
    size_t files = 0;
    for (size_t i = 0; i < run->detail->input_count; i++)
        files += is_data_file(run, i) && !fixed_files_have(&sample->fixed, &run->detail->inputs[i]);
    return files > 1;
}

static void note_size(const struct prediction *prediction, struct record *record)
{
    const struct sample *sample = prediction->sample;
    const struct target *target = prediction->target;
    const struct fixed_files *fixed = &sample->fixed;
    size_t alike = 0;
    const struct input_file *input = main_input_of(sample, &alike);
    if (fixed->sizes_differ && fixed->count > 0 &&
        (double)fixed->files[0].bytes >= NOTABLE_FIXED_SHARE * memory_fit(prediction)->largest_size)
        NOTE(record, "fixed_files",
             "Sizes here leave out %s%s, the same in every run: this holds only while that stays "
             "so.",
             escaped_phrase(base_name(fixed->files[0].name), NAME_COLUMNS).text,
             fixed->count > 1 ? phrase_of(" and %zu more", fixed->count - 1).text : "");
    if (prediction->adds_mates)
        NOTE(
            record, "several_files",
            "Each test read %zu files that differ from run to run, so the others are taken to grow "
            "like the one given: to be exact, name them all, as --predict=A,B.",
            alike);
    if (may_lack_files(prediction))
        NOTE(record, "several_files",
             "A test's size adds up all its files, and only one is named here: if the run reads "
             "more, this may be too low, so name them all, as --predict=A,B.");
    if (target->is_one_file && input && is_compressed(target->text) != is_compressed(input->name))
        NOTE(record, "compressed",
             "%s compressed and %s not, so their sizes do not compare and this may be far too %s: "
             "test on files of the same kind.",
             is_compressed(target->text) ? "This file is" : "The tests' files were",
             is_compressed(target->text) ? "the tests' files were" : "this one is",
             is_compressed(target->text) ? "low" : "high");
    if (target->kind == TARGET_NUMBER && sample->unit == INPUT_UNIT_BYTES)
        NOTE(record, "taken_as_bytes",
             "The tests' sizes are bytes, so the number is taken as bytes too: for rows or the "
             "like, give each test a plain number, as --size=50000.");
    else if (target->kind != TARGET_MULTIPLE && known(prediction->high_bytes) &&
             !may_lack_files(prediction) && is_below_tests(prediction))
        NOTE(record, "below_tests",
             "This input is far smaller than every test: check that it is the one you mean%s.",
             target->kind == TARGET_BYTES ? ", and that you mean bytes" : "");
    if (known(prediction->high_bytes) && memory_fit(prediction)->size_count == 1 &&
        sample->commands_differ && sample->largest->entries[0]->detail->input_count > 0)
        NOTE(record, "same_input",
             "The tests' commands differ, but their files are of one size: if each read only a "
             "part, this is too low, so give each test its --size.");
}

/* A heap that is allowed to fill does, whatever the input. */
static void note_runtime(const struct prediction *prediction, struct record *record)
{
    struct record test;
    job_run_report(prediction->sample->largest, &test);
    double share = min_f64(ratio(test.runtime_bytes, test.peak_bytes), 1);
    if (test.runtime == RUNTIME_NONE || share < RUNTIME_SHARE)
        return;
    record->request_heap_bytes = scale(record->request_bytes, share * HEAP_SHARE) / MIB * MIB;
    NOTE(record, "runtime_heap",
         "%s fills the heap that it is allowed before it tidies up, so the tests may have measured "
         "its heap setting (%s) and not what the input needs: give it %s with this request, and "
         "test with a smaller heap to see whether less would do.",
         runtime_facts(test.runtime)->title,
         known(test.heap_limit_bytes) ? runtime_setting(test.runtime, test.heap_limit_bytes).text
                                      : "the default",
         runtime_setting(test.runtime, record->request_heap_bytes).text);
}

/* Halfway to the run, by factors, or less where that would not fit the node. */
static struct phrase further_size(const struct prediction *prediction, const struct record *record)
{
    const struct fit *fit = memory_fit(prediction);
    double reach = sqrt(prediction->times_largest);
    while (reach > 2 && known(record->node_bytes) &&
           fit_forecast(fit, reach * fit->largest_size).high > (double)record->node_bytes)
        reach /= 2;
    return rough_size(prediction, max_f64(reach, 2) * fit->largest_size);
}

static void note_growth(const struct prediction *prediction, struct record *record)
{
    const struct fit *fit = memory_fit(prediction);
    const struct fit *time = &prediction->sample->fits[FIGURE_TIME];
    double reach = prediction->times_largest;
    if (prediction->forecasts[FIGURE_MEMORY].follows_bound)
        NOTE(record, "unfinished_run",
             "A run that did not finish had already needed more than the others suggest, so this "
             "is a guess from that run: measure it again with more memory.");
    if (prediction->forecasts[FIGURE_TIME].follows_bound)
        NOTE(record, "unfinished_run",
             "A run that did not finish had already taken longer than the others suggest, so the "
             "time is a guess from that run.");
    if (fit->support > SUPPORT_FEW_SIZES && fit->laws.best.shape->growth == GROWTH_CONSTANT)
        NOTE(record, "not_following", "Memory does not follow the input in these runs%s.",
             reach >= FAR_REACH ? ", but they may be too small to show it, and the range allows "
                                  "for that"
             : reach > 1 ? ", and the range allows for a little growth that they could not show"
                         : "");
    bool time_bends = time->support == SUPPORT_ENOUGH && time->laws.may_be_faster;
    if (reach > 2 && (fit->laws.may_be_faster || time_bends))
        NOTE(record, "may_be_faster",
             "%s rose a little faster in the largest test. If that is no accident, this is too "
             "low: a test on about %s would tell.",
             fit->laws.may_be_faster ? "Memory" : "Time", further_size(prediction, record).text);
    else if (reach > REACH_WORTH_A_TEST)
        NOTE(record, "one_more_test", "One more test, on about %s, would narrow this the most.",
             further_size(prediction, record).text);
    if (prediction_may_overrun(prediction, record))
        NOTE(record, "too_brief",
             "The tests were too brief to show how time grows, so the time may be far too low: run "
             "one that takes a minute or more.");
    if (prediction->high_s < 0 && time->support != SUPPORT_NONE)
        NOTE(record, "no_time", "The time %s, so there is no request for it.",
             time->support == SUPPORT_ENOUGH ? "would be decades" : "is known of too few sizes");
}

static void note_node(struct record *record)
{
    if (is_beyond_node(record->request_bytes, record->node_bytes))
        NOTE(record, "beyond_node",
             "The request is more than the node of the tests can give (it has %s): use a larger "
             "node, or split the input.",
             size_phrase(record->node_bytes).text);
}

void prediction_notes_add(const struct prediction *prediction, struct record *record)
{
    if (!known(record->request_bytes))
        note_refusal(prediction, record);
    if (!prediction->sample->largest)
        return;
    note_left_out(prediction->sample, record);
    note_size(prediction, record);
    if (!known(record->request_bytes)) {
        note_pipeline(prediction->sample, record);
        return;
    }
    note_node(record);
    note_runtime(prediction, record);
    note_growth(prediction, record);
    if (source_named(record->source))
        NOTE(record, "source", "%s For a surer prediction, run the tests under peakmem.",
             source_named(record->source)->can_hide);
}
