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

/* A runtime sizes the job from this share of it. Its heap may take that share of its room. */
static const double RUNTIME_SHARE = 0.5;
static const double HEAP_SHARE = 0.85;

/* Files that are left out of the size are worth a word from this share of the largest test. */
static const double NOTABLE_FIXED_SHARE = 0.05;

enum { NAME_COLUMNS = 40 };

/* Among more runs than this, some odd one is to be expected. */
enum { MOST_RUNS_FOR_ODD_ONE = 12 };

bool prediction_note_warns(const struct note *note)
{
    return !is_listed(note->code, "one_more_test fixed_files source");
}

/* Two digits are enough for a size to aim at. */
static struct phrase rough_size(const struct prediction *prediction, double size)
{
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    bool is_bytes = prediction_is_in_bytes(prediction);
    size_t unit = 0;
    for (; is_bytes && size >= 1000 && unit + 1 < COUNT_OF(UNITS); unit++)
        size /= 1024;
    size = strtod(phrase_of("%.2g", size).text, NULL);
    return is_bytes ? phrase_of("%g %s", size, UNITS[unit])
                    : prediction_size_phrase(prediction, size);
}

/* Larger tests say more, unless they come close to the run itself. */
static struct phrase lacking_sizes(const struct prediction *prediction)
{
    const struct fit *fit = prediction->deciding;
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

/* Halfway to the run, by factors, or less where that would not fit the node. */
static struct phrase further_size(const struct prediction *prediction, const struct record *record)
{
    const struct fit *fit = prediction->deciding;
    double reach = sqrt(prediction->times_largest);
    while (reach > 2 && known(record->node_bytes) &&
           fit_forecast(fit, reach * fit->largest_size).high > (double)record->node_bytes)
        reach /= 2;
    return rough_size(prediction, max_f64(reach, 2) * fit->largest_size);
}

static void note_odd_run(const struct prediction *prediction, struct record *record)
{
    struct point odd = prediction->deciding->readings.odd;
    NOTE(record, "odd_run",
         "The test on %s (%s) does not fit the others, so %s: repeat it, and delete its record if "
         "it was a fluke.",
         prediction_size_phrase(prediction, odd.size).text, size_phrase(round_up(odd.value)).text,
         prediction->refusal ? "there is no request" : "this holds with or without it");
}

static void note_no_tests(const struct prediction *prediction, struct record *record)
{
    const struct sample *sample = prediction->sample;
    const struct sizing *sizing = prediction->sizing;
    if (sample->run_count > 0)
        NOTE(record, "no_finished_run",
             "No test finished, so there is no request: run three that do, of different sizes.");
    else if (sample->other_kind_runs == 0)
        NOTE(record, "no_input_size",
             "No test has both a peak and an input size, so there is no request: run three of "
             "different sizes, each with --size=N or --input=FILE.");
    else if (sizing->has_counts)
        NOTE(record, "other_unit",
             "The tests' sizes are counts and this is bytes, so there is no request: give "
             "--predict a plain number, or a multiple such as 50x.");
    else
        NOTE(record, "compressed",
             "This input is not compressed as the tests' was, so there is no request: test on "
             "files like it, or give its size in their form, as --predict=40G.");
}

static void note_refusal(const struct prediction *prediction, struct record *record)
{
    enum forecast_gap gap = prediction->forecasts[FIGURE_MEMORY].gap;
    const struct entry_names *names = prediction->group.runs[0]->entries[0]->names;
    if (prediction->refusal == REFUSAL_NO_TESTS)
        note_no_tests(prediction, record);
    else if (prediction->refusal == REFUSAL_WHICH_FILE)
        NOTE(record, "several_files",
             "The tests read several files and it is unclear which this replaces, so there is no "
             "request: test on three sizes, and name all, as --predict=A,B.");
    else if (prediction->refusal == REFUSAL_NOT_THE_INPUT)
        NOTE(record, "not_the_input",
             "The files that the tests name cannot explain their memory, so there is no request: "
             "test again with --input=DATA or --size=N.");
    else if (prediction->refusal == REFUSAL_FAR_BELOW)
        NOTE(record, "below_tests",
             "This is far smaller than every test's input, so there is no request: name the data "
             "itself, or give the tests a count with --size=N.");
    else if (prediction->refusal == REFUSAL_TOO_LARGE)
        NOTE(record, "beyond_node",
             "No computer has that much memory, so there is no request: check the size, or split "
             "the input.");
    else if (gap == GAP_ODD_RUN)
        note_odd_run(prediction, record);
    else if (gap == GAP_UNCLEAR_GROWTH)
        NOTE(record, "unclear_growth",
             "The tests are too small to show how fast memory grows, so there is no request: test "
             "on about %s too.",
             further_size(prediction, record).text);
    else /* A pipeline is named after its largest program, which may change from test to test. */
        NOTE(record, "few_sizes",
             "Growth shows only in three sizes well apart, so there is no request: test on about "
             "%s too%s.",
             lacking_sizes(prediction).text,
             !names->label && strstr(names->command, " | ")
                 ? ", and give every test the same --label"
                 : "");
}

static void note_left_out(const struct sample *sample, struct record *record)
{
    const struct {
        int64_t runs;
        const char *code;
        const char *cause;
    } LEFT_OUT[] = {
        {sample->other_layout_runs, "other_cpus",
         "on other numbers of CPUs, ranks or nodes than most: give every test as many as the real "
         "run"},
        {sample->other_kind_runs, "other_unit",
         "with another kind of size (counts, plain files, compressed files)"},
        {sample->unsized_runs, "no_input_size", "with no input size or no peak"},
    };
    for (size_t i = 0; i < COUNT_OF(LEFT_OUT); i++)
        if (LEFT_OUT[i].runs > 0)
            NOTE(record, LEFT_OUT[i].code, "This leaves out %" PRId64 " run%s %s.",
                 LEFT_OUT[i].runs, plural(LEFT_OUT[i].runs, "s"), LEFT_OUT[i].cause);
}

static void note_size(const struct prediction *prediction, struct record *record)
{
    const struct sizing *sizing = prediction->sizing;
    if (sizing->fixed_count > 0 && (double)sizing->fixed[0].bytes >=
                                       NOTABLE_FIXED_SHARE * prediction->sample->largest_size.value)
        NOTE(record, "fixed_files",
             "Sizes here leave out %s%s, the same in every test: this holds only while that stays "
             "so.",
             escaped_phrase(base_name(sizing->fixed[0].name), NAME_COLUMNS).text,
             sizing->fixed_count > 1 ? phrase_of(" and %zu more", sizing->fixed_count - 1).text
                                     : "");
    if (prediction->adds_mates)
        NOTE(record, "several_files",
             "Each test read %zu files, so the others are taken to grow like this one: to be "
             "exact, name them all, as --predict=A,B.",
             prediction->sample->largest_size.alike_count);
    if (prediction->target->kind == TARGET_NUMBER && prediction_is_in_bytes(prediction))
        NOTE(record, "taken_as_bytes",
             "The tests' sizes are bytes, so this number is too: for rows or the like, give each "
             "test a count, as --size=50000.");
}

/* A heap that is allowed to fill does, whatever the input. */
static void note_runtime(const struct record *test, struct record *record)
{
    double share = min_f64(ratio(test->runtime_bytes, test->peak_bytes), 1);
    if (test->runtime == RUNTIME_NONE || share < RUNTIME_SHARE)
        return;
    record->request_heap_bytes = scale(record->request_bytes, share * HEAP_SHARE) / MIB * MIB;
    NOTE(record, "runtime_heap",
         "%s fills the heap that it is allowed, so the tests may show its setting (%s) and not the "
         "need: give it %s with this request.",
         runtime_facts(test->runtime)->title,
         known(test->heap_limit_bytes) ? runtime_setting(test->runtime, test->heap_limit_bytes).text
                                       : "the default",
         runtime_setting(test->runtime, record->request_heap_bytes).text);
}

static void note_growth(const struct prediction *prediction, struct record *record)
{
    const struct fit *fit = prediction->deciding;
    const struct forecast *time = &prediction->forecasts[FIGURE_TIME];
    if (prediction->forecasts[FIGURE_MEMORY].follows_bound || time->follows_bound)
        NOTE(record, "unfinished_run",
             "A run that did not finish had already needed more than the others suggest, so this "
             "is a guess from that run: measure it again with more.");
    if (fit->readings.odd.size >= 0 && fit->seen.count <= MOST_RUNS_FOR_ODD_ONE)
        note_odd_run(prediction, record);
    if (prediction->high_s < 0 && prediction->sample->fits[FIGURE_TIME].seen.count > 0)
        NOTE(record, "no_time",
             "The tests cannot tell the time, so there is no request for it: test on about %s too.",
             further_size(prediction, record).text);
    else if (prediction->times_largest > USUAL_REACH)
        NOTE(record, "one_more_test", "One more test, on about %s, would narrow this the most.",
             further_size(prediction, record).text);
}

void prediction_notes_add(const struct prediction *prediction, const struct record *test,
                          struct record *record)
{
    if (prediction->refusal)
        note_refusal(prediction, record);
    if (prediction->sample->largest)
        note_left_out(prediction->sample, record);
    if (prediction->refusal)
        return;
    note_size(prediction, record);
    if (is_beyond_node(record->request_bytes, record->node_bytes))
        NOTE(record, "beyond_node",
             "The request is more than the node of the tests can give (it has %s): use a larger "
             "node, or split the input.",
             size_phrase(record->node_bytes).text);
    note_runtime(test, record);
    note_growth(prediction, record);
    if (source_named(record->source))
        NOTE(record, "source", "%s For a surer prediction, run the tests under peakmem.",
             source_named(record->source)->can_hide);
}
