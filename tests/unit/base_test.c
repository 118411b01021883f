#include "check.h"

#include "peakmem/base/duration.h"
#include "peakmem/base/escape.h"
#include "peakmem/base/number.h"
#include "peakmem/base/size.h"

TEST(sizes_are_taken_as_people_type_them)
{
    static const struct {
        const char *typed;
        int64_t bytes;
    } CASES[] = {{"2500M", 2500 * MIB}, {"2.5g", 2560 * MIB}, {"4GB", 4 * GIB},
                 {"4 GiB", 4 * GIB},    {"240mb", 240 * MIB}, {" 1t\r\n", TIB},
                 {".5Gi", 512 * MIB},   {"512k", 512 * KIB},  {"100B", 100}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(parse_size(CASES[i].typed), CASES[i].bytes);
}

TEST(doubtful_sizes_are_refused)
{
    static const char *const CASES[] = {"",
                                        "2500",
                                        "-1G",
                                        "0M",
                                        "G",
                                        "1,5G",
                                        "1e3M",
                                        "0x1G",
                                        "nanG",
                                        "4 GX",
                                        "1G 2",
                                        "1025T",
                                        "99999999999999999999M"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(parse_size(CASES[i]), UNKNOWN);
}

TEST(sizes_show_three_digits_and_unknown_is_not_zero)
{
    assert_string_equal(size_phrase(1946 * MIB).text, "1.90 GiB");
    assert_string_equal(size_phrase(GIB - 1).text, "1.00 GiB");
    assert_string_equal(size_phrase(100 * MIB - 1).text, "100 MiB");
    assert_string_equal(size_phrase(0).text, "0 B");
    assert_string_equal(size_phrase(UNKNOWN).text, "unknown");
    assert_string_equal(round_size_phrase(16 * GIB).text, "16 GiB");
    assert_string_equal(round_size_phrase(2300 * MIB).text, "2300 MiB");
}

TEST(percentages_counts_and_seconds)
{
    assert_true(parse_percent("20%") == 20 && parse_percent(" 7.5 % ") == 7.5);
    assert_true(parse_percent("-5") < 0 && parse_percent("5x") < 0 && parse_percent("%") < 0);
    assert_int_equal(parse_count(" 12\r\n"), 12);
    assert_int_equal(parse_count("2147483648"), UNKNOWN);
    assert_true(parse_seconds("0.5") == 0.5 && parse_seconds("250ms") == 0.25);
    assert_true(parse_seconds("2 MIN") == 120 && parse_seconds("inf") < 0);
}

TEST(times_are_cut_as_gnu_time_cuts_them)
{
    assert_string_equal(elapsed_phrase(65.979).text, "1:05.97");
    assert_string_equal(elapsed_phrase(3599.999).text, "59:59.99");
    assert_string_equal(elapsed_phrase(90061).text, "25:01:01");
    assert_string_equal(hundredths_phrase(0.29).text, "0.29");
}

TEST(timestamps_read_back_in_any_zone)
{
    assert_string_equal(timestamp_phrase(1798761599.25).text, "2026-12-31T23:59:59.250000Z");
    assert_true(parse_timestamp("2026-12-31T23:59:59.25Z") == 1798761599.25);
    assert_true(parse_timestamp("2027-01-01T05:29:59+05:30") == 1798761599);
    assert_true(parse_timestamp("2026-12-31 18:59:59-05:00") == 1798761599);
    assert_true(parse_timestamp("2027-01-01T05:29:59+0530") == 1798761599);
    assert_true(parse_timestamp("2026-13-01T00:00:00Z") < 0);
    assert_true(parse_timestamp("2026-12-31T23:59:59") < 0);
}

static const char *escaped(void (*escape)(struct text *, const char *), const char *string)
{
    struct text out = {0};
    escape(&out, string);
    const char *result = format("%s", text_string(&out));
    text_free(&out);
    return result;
}

TEST(text_stays_text_everywhere)
{
    const char *hostile = "é\"<a>\\\n\033[2J\xc2\x9b\xff\xed\xa0\x80";
    assert_string_equal(escaped(escape_terminal, hostile),
                        "é\"<a>\\\\n\\x1b[2J\\u009b\\xff\\xed\\xa0\\x80");
    assert_string_equal(escaped(escape_json, hostile),
                        "\"é\\\"<a>\\\\\\u000a\\u001b[2J\\u009b\\ufffd\\ufffd\\ufffd\\ufffd\"");
    assert_string_equal(escaped(escape_html, "<b a='&'>"), "&#60;b a=&#39;&#38;&#39;&#62;");
    assert_string_equal(escaped_phrase("ééééééé", 6).text, "ééé...");
    assert_string_equal(escaped_phrase("éééééé", 6).text, "éééééé");
}

TEST(a_command_is_shown_as_it_would_be_typed)
{
    static const char *const WORDS[] = {"run", "--size=5", "a b", "", "it's", "'$x'"};
    struct text out = {0};
    join_command(&out, WORDS, COUNT_OF(WORDS));
    assert_string_equal(out.data, "run --size=5 'a b' '' \"it's\" ''\\''$x'\\'''");
    text_free(&out);
}

RUN_TESTS(T(sizes_are_taken_as_people_type_them), T(doubtful_sizes_are_refused),
          T(sizes_show_three_digits_and_unknown_is_not_zero), T(percentages_counts_and_seconds),
          T(times_are_cut_as_gnu_time_cuts_them), T(timestamps_read_back_in_any_zone),
          T(text_stays_text_everywhere), T(a_command_is_shown_as_it_would_be_typed))
