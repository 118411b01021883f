#include "peakmem/advice/notes.h"
#include "peakmem/env/runtime.h"
#include "peakmem/report/predict/prediction.h"

/* A runtime sizes the job from this share of it. Its heap may take that share of its room. */
static const double RUNTIME_SHARE = 0.5;
static const double HEAP_SHARE = 0.85;

/* Files that are left out of the size are worth a word from this share of the largest test. */
static const double NOTABLE_FIXED_SHARE = 0.05;

enum { NAME_COLUMNS = 40 };

/* Among more runs than this, some odd one is to be expected. */
enum { MOST_RUNS_FOR_ODD_ONE = 12 };

/* Without a remedy, that is one more test. */
static const struct {
    const char *code;
    const char *cause;
    const char *remedy;
} REFUSALS[] = {
    [REFUSAL_FEW_SIZES] = {"few_sizes", "Growth shows only in three sizes well apart"},
    [REFUSAL_UNCLEAR_GROWTH] = {"unclear_growth",
                                "The tests are too small to show how fast memory grows"},
    [REFUSAL_NO_SIZE] = {"no_input_size", "No test has a peak and an input size",
                         "run three of different sizes, each with --size=N or --input=FILE"},
    [REFUSAL_NONE_FINISHED] = {"no_finished_run", "No test finished", "run three that do"},
    [REFUSAL_OTHER_UNIT] = {"other_unit", "Counts and bytes do not compare",
                            "predict in the tests' unit (2.5e6 or 40GB), or for 50x"},
    [REFUSAL_COMPRESSION] = {"compressed", "This is not compressed as the tests' input was",
                             "test on files like it, or give its size in their form (40G)"},
    [REFUSAL_WHICH_FILE] = {"several_files",
                            "It is unclear which of the tests' files this replaces",
                            "test three sizes, and name all, as --predict=A,B"},
    [REFUSAL_NOT_THE_INPUT] = {"not_the_input",
                               "The files that the tests name cannot explain their memory",
                               "test again with --input=DATA or --size=N"},
    [REFUSAL_FAR_BELOW] = {"below_tests", "This is far smaller than every test's input",
                           "name the data itself"},
    [REFUSAL_TOO_LARGE] = {"beyond_node", "No computer has that much memory",
                           "check the size, or split the input"},
};

/* Halfway to the run, by factors, or less where that would not fit the node. Where the run itself
 * is close, a smaller test costs less. */
static struct phrase next_test(const struct prediction *prediction, const struct record *record)
{
    const struct fit *fit = prediction->deciding;
    double reach = prediction->refusal == REFUSAL_FEW_SIZES ? 2 : sqrt(prediction->times_largest);
    while (reach > 2 && known(record->node_bytes) &&
           fit_forecast(fit, reach * fit->largest_size).high > (double)record->node_bytes)
        reach /= 2;
    double size =
        fit->largest_size > 0 ? max_f64(reach, 2) * fit->largest_size : prediction->size.value / 16;
    if (2 * size > prediction->size.value && prediction->refusal == REFUSAL_FEW_SIZES)
        size = fit->seen.points[0].size / 2;
    if (!prediction->is_in_bytes)
        size = strtod(phrase_of("%.2g", size).text, NULL);
    return phrase_of("test on about %s too", prediction_size_phrase(prediction, size).text);
}

static void note_odd_run(const struct prediction *prediction, struct record *record)
{
    struct point odd = prediction->deciding->readings.odd;
    NOTE(record, "odd_run",
         "The test on %s (%s) does not fit the others, so %s: repeat it, and delete it if it was a "
         "fluke.",
         prediction_size_phrase(prediction, odd.size).text, size_phrase(round_up(odd.value)).text,
         prediction->refusal ? "there is no request" : "both are covered");
}

static void note_refusal(const struct prediction *prediction, struct record *record)
{
    enum refusal refusal = prediction->refusal;
    /* A pipeline is named after its largest program, which may change from test to test. */
    const struct entry_names *names = prediction->group.runs[0]->entries[0]->names;
    bool needs_label =
        refusal == REFUSAL_FEW_SIZES && !names->label && strstr(names->command, " | ");
    struct phrase remedy = REFUSALS[refusal].remedy ? phrase_of("%s", REFUSALS[refusal].remedy)
                                                    : next_test(prediction, record);
    NOTE(record, REFUSALS[refusal].code, "%s, so there is no request: %s%s.",
         REFUSALS[refusal].cause, remedy.text, needs_label ? ", all with the same --label" : "");
}

static void note_left_out(struct record *record, int64_t runs, const char *code, const char *cause)
{
    if (runs > 0)
        NOTE(record, code, "This leaves out %s %s.", counted(runs, "run").text, cause);
}

static void note_size(const struct prediction *prediction, struct record *record)
{
    const struct sizing *sizing = prediction->sample->sizing;
    if (sizing->fixed_count > 0 && (double)sizing->fixed[0].bytes >=
                                       NOTABLE_FIXED_SHARE * prediction->sample->input_size.value)
        NOTE(record, "fixed_files", "Sizes here leave out %s, which must stay as in the tests.",
             escaped_phrase(base_name(sizing->fixed[0].name), NAME_COLUMNS).text);
    if (prediction->adds_mates)
        NOTE(record, "several_files",
             "Each test read %zu files, so the others are taken to grow like this one: to be "
             "exact, name them all, as --predict=A,B.",
             prediction->sample->input_size.alike_count);
}

/* A heap that is allowed to fill does, whatever the input. */
static void note_runtime(const struct record *test, struct record *record)
{
    double share = min_f64(ratio(test->runtime_bytes, test->peak_bytes), 1);
    if (test->runtime == RUNTIME_NONE || share < RUNTIME_SHARE)
        return;
    record->request_heap_bytes = scale(record->request_bytes, share * HEAP_SHARE) / MIB * MIB;
    NOTE(record, "runtime_heap",
         "%s fills its heap, so the tests may show its setting (%s) and not the need: give it %s "
         "with this request.",
         runtime_facts(test->runtime)->title,
         known(test->heap_limit_bytes) ? runtime_setting(test->runtime, test->heap_limit_bytes).text
                                       : "the default",
         runtime_settings(test->runtime, record->request_heap_bytes, test->heap_options).text);
}

static void note_growth(const struct prediction *prediction, struct record *record)
{
    const struct fit *fit = prediction->deciding;
    const struct forecast *time = &prediction->forecasts[FIGURE_TIME];
    if (prediction->forecasts[FIGURE_MEMORY].follows_bound || time->follows_bound)
        NOTE(record, "unfinished_run",
             "A run that did not finish needed more than the others suggest, so this is a guess "
             "from that run: measure it again with more.");
    if (fit->readings.odd.size >= 0 && fit->seen.count <= MOST_RUNS_FOR_ODD_ONE)
        note_odd_run(prediction, record);
    if (time->refusal && prediction->sample->fits[FIGURE_TIME].seen.count > 0)
        NOTE(record, "no_time",
             "The tests cannot tell the time, so there is no request for it: %s.",
             next_test(prediction, record).text);
    else if (prediction->times_largest > USUAL_REACH && prediction->role != PREDICTED_STEP)
        NOTE(record, "one_more_test", "To narrow the range, %s.",
             next_test(prediction, record).text);
}

void prediction_notes_add(const struct prediction *prediction, const struct record *test,
                          struct record *record)
{
    const struct sample *sample = prediction->sample;
    if (prediction->refusal)
        (prediction->refusal == REFUSAL_ODD_RUN ? note_odd_run : note_refusal)(prediction, record);
    if (!sample->longest)
        return;
    note_left_out(record, sample->other_layout_runs, "other_cpus",
                  "on other numbers of CPUs, ranks or nodes: test with as many as the real run");
    note_left_out(record, sample->other_kind_runs, "other_unit",
                  "with another kind of size (counts, plain files, compressed files)");
    note_left_out(record, sample->unsized_runs, "no_input_size", "with no input size or no peak");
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
    if (source_named(record->source) && source_named(record->source)->can_hide)
        record_add_note(record, "source", source_named(record->source)->can_hide);
}
