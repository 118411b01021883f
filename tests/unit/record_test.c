#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "peakmem/base/words.h"
#include "peakmem/record/json.h"
#include "peakmem/record/reader.h"
#include "peakmem/record/store.h"

#include "check.h"

static const char *json_of(const struct record *record)
{
    struct text out = {0};
    json_add_record(&out, record, true);
    const char *json = format("%s", out.data);
    text_free(&out);
    return json;
}

static void note_record(void *events, const struct record *record)
{
    text_printf(events, "%d ", (int)record->peak_bytes);
}

static void note_damage(void *events, int64_t line, int64_t last_line, const char *what)
{
    text_printf(events, "[%d-%d %s] ", (int)line, (int)last_line, what);
}

/* Each record's peak, and each complaint in brackets. */
static const char *events_in(const char *content)
{
    static struct reader reader;
    struct text events = {0};
    write_file("input", content);
    reader = (struct reader){note_record, note_damage, &events};
    int fd = open("input", O_RDONLY);
    assert_int_equal(reader_read(&reader, fd), 0);
    close(fd);
    reader_free(&reader);
    const char *result = format("%s", text_string(&events));
    text_free(&events);
    return result;
}

static const char *repeated(const char *part, size_t times)
{
    struct text out = {0};
    text_repeat(&out, part, times);
    const char *result = format("%s", out.data);
    text_free(&out);
    return result;
}

#define RECORD(peak) "{\"schema\":1,\"peak_bytes\":" #peak "}"

TEST(unknown_is_null_and_never_zero)
{
    struct record record;
    record_init(&record);
    const char *json = json_of(&record);
    assert_int_equal(count_of(json, ":null") + count_of(json, ":[]"), SAVED_FIELDS.count);
}

/* These files are never edited. Whatever they hold, every later version must read and keep. */
TEST(records_of_schema_1_open_whole)
{
    const char *path = format("%s/tests/fixtures/schema-1.jsonl", getenv("SOURCE"));
    size_t records = 0;
    for (const char *line = read_file(path); line; line = next_line(line), records++) {
        const char *again = json_of(record_from(line));
        for (const char *at = line + 1; *at != '\n'; at += *at == ',') {
            const char *end = strstr(at, ",\"");
            size_t length = end && end < strchr(at, '\n') ? (size_t)(end - at) : strcspn(at, "\n");
            assert_contains(again, format("%.*s", (int)length - (at[length] == '\n'), at));
            at += length;
        }
    }
    assert_true(records >= 6);
}

TEST(strings_come_back_as_they_went)
{
    const struct record *record = record_from("{\"schema\":1,\"peak_bytes\":1,\"label\":"
                                              "\"\\u00e9\\ud83d\\ude00\\n\\\"\\/\\ud800\\u0000\"}");
    assert_string_equal(record->label, "é😀\n\"/\xef\xbf\xbd\xef\xbf\xbd");
    assert_string_equal(record_from(json_of(record))->label, record->label);
}

TEST(parts_come_back_with_their_words_and_their_unknowns)
{
    const struct record *record = record_from(json_of(record_from(
        "{\"schema\":1,\"peak_bytes\":9,\"parts\":[{\"tool\":\"sort\",\"peak_bytes\":7,"
        "\"command\":[\"sort\",\"\",\"a\\tb\"],\"at_peak\":true},{\"command\":null}]}")));
    assert_int_equal(record->part_count, 2);
    assert_string_equal(record->parts[0].tool, "sort");
    assert_int_equal(record->parts[0].command.count, 3);
    assert_memory_equal(record->parts[0].command.first, "sort\0\0a\tb", 10);
    assert_int_equal(record->parts[0].at_peak, 1);
    assert_int_equal(record->parts[1].command.count, 0);
    assert_int_equal(record->parts[1].peak_bytes, UNKNOWN);
}

TEST(records_read_the_same_however_they_were_saved)
{
    static const char *const FORMS[] = {
        RECORD(7) "\n" RECORD(8) "\n",
        "\xef\xbb\xbf" RECORD(7) "\r\n\r\n\xef\xbb\xbf" RECORD(8),
        RECORD(7) RECORD(8),
        RECORD("7") RECORD("8.0"),
        "[\n  " RECORD(7) ",\n  " RECORD(8) "\n]\n",
        "{\n  \"peak_bytes\" : 7.0,\n  \"schema\": 1\n}\n" RECORD(0.8e1),
        "{\"later\":{\"a\":[1,{\"peak_bytes\":9}]},\"state\":\"new\",\"job_id\":12,"
        "\"schema\":1,\"peak_bytes\":7}" RECORD(8),
    };
    for (size_t i = 0; i < COUNT_OF(FORMS); i++)
        assert_string_equal(events_in(FORMS[i]), "7 8 ");
}

TEST(damage_is_named_by_line_and_costs_no_other_record)
{
    static const char *const CASES[][2] = {
        {"{\"schema\":1,\"peak_bytes\":\n", "[2-2 damaged"},
        {"{\"schema\":1,\"label\":\"cut\n", "[2-2 damaged record: a string is not closed]"},
        {"{\"schema\":1,\"label\":\"cut", "[2-2 damaged"},
        {"Killed\nand more\n\n", "[2-3 damaged record: it is not a JSON object]"},
        {"1: ", "[2-2 damaged"},
        {"{\n \"top\": [\n  {\n", "[2-4 damaged"},
        {RECORD(-5) "\n", "[2-2 damaged record: peak_bytes has"},
        {RECORD(1e99) "\n", "[2-2 damaged record: peak_bytes has"},
        {RECORD([]) "\n", "[2-2 damaged record: peak_bytes has"},
        {"{\"peak_bytes\":[],\"schema\":2}\n", "[2-2 schema 2 is newer"},
        {"{\"name\":\"package\"}\n", "[2-2 not a peakmem record"},
        {"\xff\xfe{", "UTF-16"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *events = events_in(format(RECORD(7) "\n%s" RECORD(8) "\n", CASES[i][0]));
        assert_contains(events, CASES[i][1]);
        assert_true(starts_with(events, "7 [") && ends_with(events, "] 8 "));
    }
}

TEST(limits_are_stated_and_the_next_record_is_read)
{
    assert_contains(events_in(format("{\"x\":%s\n" RECORD(8), repeated("[", 100000))),
                    "nested deeper than the limit of 32 levels] 8");
    assert_contains(events_in(format("{\"x\":\"%s\"}\n" RECORD(8), repeated("abcdefgh", 5 << 20))),
                    "larger than the limit of 16 MiB] 8");
}

TEST(a_record_may_straddle_the_buffer_at_any_byte)
{
    const char *record = "{\"schema\":1,\"label\":\"\\ud83d\\ude00\",\"limit_per_cpu\":false,"
                         "\"rank\":null,\"peak_bytes\":1.25e3}\n";
    for (size_t before = 0; before <= strlen(record); before++) {
        size_t lines = (size_t)256 * 1024 - before;
        assert_string_equal(events_in(format("%s%sx", repeated("\n", lines), record)),
                            format("1250 [%zu-%zu damaged record: it is not a JSON object] ",
                                   lines + 2, lines + 2));
        end_test(NULL);
    }
}

TEST(a_record_is_saved_soon_after_a_rise_and_seldom_otherwise)
{
    assert_between(store_wait_s(GIB, 2 * GIB), 0, 0.1);
    assert_between(store_wait_s(GIB, GIB + 20 * MIB), 0.2, 1);
    assert_between(store_wait_s(GIB, GIB + KIB), 10, 60);
    assert_between(store_wait_s(GIB, GIB), 60, 60);
}

RUN_TESTS(T(unknown_is_null_and_never_zero), T(records_of_schema_1_open_whole),
          T(strings_come_back_as_they_went), T(parts_come_back_with_their_words_and_their_unknowns),
          T(records_read_the_same_however_they_were_saved),
          T(damage_is_named_by_line_and_costs_no_other_record),
          T(limits_are_stated_and_the_next_record_is_read),
          T(a_record_may_straddle_the_buffer_at_any_byte),
          T(a_record_is_saved_soon_after_a_rise_and_seldom_otherwise))
