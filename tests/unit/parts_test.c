/* What is made of a record's parts: the note on splitting, and the report's groups and page. */
#include "peakmem/advice/advise.h"
#include "peakmem/measure/parts.h"
#include "peakmem/report/merge/group.h"
#include "peakmem/report/render/forms.h"

#include "merging.h"

enum { MINUTE_S = 60 };

static struct part *add_part(const char *tool, int64_t mib, double start_s, double end_s)
{
    int64_t bytes = mib * MIB;
    record.parts[record.part_count] = (struct part){.tool = tool,
                                                    .count = 1,
                                                    .start_s = start_s,
                                                    .end_s = end_s,
                                                    .elapsed_s = end_s - start_s,
                                                    .peak_bytes = bytes,
                                                    .together_bytes = bytes,
                                                    .at_once = 1,
                                                    .ceiling_bytes = bytes,
                                                    .at_peak = bytes == record.peak_bytes};
    return &record.parts[record.part_count++];
}

static const char *split_note(void)
{
    advise(&record, &(struct job_view){0}, &(struct policy){15});
    for (size_t i = 0; i < record.note_count; i++)
        if (strcmp(record.notes[i].code, "split_job") == 0)
            return record.notes[i].text;
    return "";
}

static void draft_two(int64_t first_mib, double first_minutes, int64_t rest_mib, double minutes)
{
    draft(first_mib, 0, minutes * MINUTE_S);
    add_part("align.py", first_mib, 0, first_minutes * MINUTE_S);
    add_part("count.py", rest_mib, first_minutes * MINUTE_S, minutes * MINUTE_S);
}

TEST(splitting_is_named_where_it_saves_half_and_8_gib_hours)
{
    draft_two(26000, 20, 1740, 300);
    assert_string_equal(split_note(),
                        "align.py needs 30G for 20 of 300 minutes; the rest needs 2G. "
                        "As two jobs this reserves 87% less.");
    draft_two(26000, 160, 1740, 300);
    assert_string_equal(split_note(), "");
    draft_two(26000, 1, 1740, 15);
    assert_string_equal(split_note(), "");
    draft_two(26000, 20, 1740, 300);
    record.exit_code = 1;
    assert_string_equal(split_note(), "");
}

TEST(the_rest_covers_parts_at_once_and_memory_that_is_no_parts)
{
    draft_two(26000, 20, 1740, 300);
    add_part("gzip", 1740, 20 * MINUTE_S, 300 * MINUTE_S);
    assert_contains(split_note(), "the rest needs 4G");
    record.timeline_bucket_s = 30 * MINUTE_S;
    record.timeline = (struct series){10, {[0] = 26000 * MIB, [8] = 20000 * MIB}};
    assert_string_equal(split_note(), "");
}

TEST(heavy_parts_in_the_middle_make_one_stretch)
{
    draft(26000, 0, 300 * MINUTE_S);
    add_part("fetch", 500, 0, 100 * MINUTE_S);
    add_part("index", 20000, 100 * MINUTE_S, 110 * MINUTE_S);
    add_part("align.py", 26000, 110 * MINUTE_S, 130 * MINUTE_S);
    add_part("count.py", 1740, 130 * MINUTE_S, 300 * MINUTE_S);
    assert_contains(split_note(), "align.py and 1 more need 30G for 30 of 300 minutes");
    assert_contains(split_note(), "As three jobs");
}

static void draft_script(int64_t mib, double start_s)
{
    draft(mib, start_s, 100);
    add_part("fetch", 200, 0, 30);
    add_part("<fit>", mib, 30, 60);
    add_part("plot", 300, 60, 100);
    add_part("mkdir", 1, 99, 99.01);
}

static const struct group *group_named(const char *name)
{
    size_t place = 0;
    while (place < collection.group_count && strcmp(collection.groups[place].name, name) != 0)
        place++;
    assert_true(place < collection.group_count);
    return &collection.groups[place];
}

static struct request request_of(const char *name)
{
    return group_advise(group_named(name), &collection.advice, &record).request;
}

TEST(many_runs_give_each_parts_median_and_maximum)
{
    begin();
    for (int run = 0; run < 3; run++) {
        draft_script(500 + 100 * run * run, 200 * run);
        keep();
    }
    const char *text = merged();
    assert_contains(text, "parts median 600 MiB, maximum 900 MiB <fit>, for 0:30");
    assert_lacks(text, "mkdir");
}

TEST(by_part_each_has_its_own_request_and_a_plain_command_stays_whole)
{
    begin();
    collection.by = ONE_KEY(BY_PART);
    draft_script(800, 0);
    add_part("twin", 300, 60, 100);
    keep();
    keep();
    draft(100, 500, 10);
    keep();
    merged();
    assert_int_equal(collection.group_count, 5);
    assert_int_equal(group_named("plot")->run_count, 1);
    assert_mib(request_of("<fit>").bytes, 920, 960);
    assert_mib(request_of("fetch").bytes, 230, 240);
    assert_mib(request_of("model").bytes, 115, 120);
}

TEST(only_the_part_that_was_killed_is_doubled_and_none_after_it_is_trusted)
{
    begin();
    collection.by = ONE_KEY(BY_PART);
    draft_script(1000, 0);
    record.limit_bytes = 1000 * MIB;
    record.killed_for = KILLED_FOR_OOM;
    keep();
    merged();
    assert_int_equal(request_of("fetch").basis, BASIS_MEASURED);
    assert_mib(request_of("<fit>").bytes, 2000, 2100);
    assert_int_equal(request_of("plot").basis, BASIS_LOWER_BOUND);
    assert_mib(request_of("plot").bytes, 1000, 1000);
}

TEST(the_page_names_parts_as_text_where_they_ran)
{
    struct text page = {0};
    begin();
    draft_script(800, 0);
    keep();
    merged();
    html_add_page(&page, &collection, NULL, false);
    const char *html = format("%s", page.data);
    text_free(&page);
    assert_int_equal(count_of(html, "class=\"band\""), 3);
    assert_contains(html, "margin-left:30.0%;width:30.0%");
    assert_contains(html, "&#60;fit&#62;");
    assert_lacks(html, "<fit>");
}

static int64_t last_part_is_running(enum killed_for killed_for)
{
    static const struct parts SEEN = {
        .count = 1, .at_s = 10, .list = {{{"count"}, .together.level.processes = 1, .runs = 1}}};
    draft(100, 0, 10)->killed_for = killed_for;
    parts_report(&SEEN, &(struct estimate){0}, &record);
    return record.parts[0].running;
}

TEST(a_script_that_outlives_a_kill_for_memory_finishes_its_last_part)
{
    assert_int_equal(last_part_is_running(KILLED_FOR_OOM), 0);
    assert_int_equal(last_part_is_running(KILLED_FOR_TIME_LIMIT), 1);
}

TEST(a_part_may_lack_any_field)
{
    const struct record *read =
        record_from("{\"schema\":1,\"peak_bytes\":9,\"parts\":[{},{\"tool\":\"a\",\"peak_bytes\":7,"
                    "\"start_s\":1,\"elapsed_s\":2}]}");
    assert_string_equal(read->parts[0].tool, "unknown");
    assert_int_equal(read->parts[0].ceiling_bytes, UNKNOWN);
    assert_int_equal(read->parts[1].ceiling_bytes, 7);
    assert_between(read->parts[1].end_s, 3, 3);
}

RUN_TESTS(T(a_script_that_outlives_a_kill_for_memory_finishes_its_last_part),
          T(splitting_is_named_where_it_saves_half_and_8_gib_hours),
          T(the_rest_covers_parts_at_once_and_memory_that_is_no_parts),
          T(heavy_parts_in_the_middle_make_one_stretch),
          T(many_runs_give_each_parts_median_and_maximum),
          T(by_part_each_has_its_own_request_and_a_plain_command_stays_whole),
          T(only_the_part_that_was_killed_is_doubled_and_none_after_it_is_trusted),
          T(the_page_names_parts_as_text_where_they_ran), T(a_part_may_lack_any_field))
