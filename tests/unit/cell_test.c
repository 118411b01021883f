/* Figures as other tools print them and spreadsheets save them. */
#include <stdlib.h>
#include <time.h>

#include "peakmem/report/sources/row.h"

#include "check.h"

TEST(sizes_are_powers_of_1024_however_they_are_spelled)
{
    static const struct {
        const char *text;
        int64_t bytes;
    } CASES[] = {{"4096", 4096},          {"2048K", 2 * MIB},     {"1.50T", 1536 * GIB},
                 {"3072kb", 3 * MIB},     {"1.5 GB", 1536 * MIB}, {"1,5 GiB", 1536 * MIB},
                 {"1.500G", 1536 * MIB},  {"1,048,576", MIB},     {"1.048.576", MIB},
                 {"1 048 576", MIB},      {"1,024.00 MB", GIB},   {"1.024,00 MB", GIB},
                 {"2.5E+09", 2500000000}, {"0.00G", 0},           {"12 B", 12}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        int64_t bytes = UNKNOWN;
        assert_null(cell_size(CASES[i].text, 1, &bytes));
        assert_int_equal(bytes, CASES[i].bytes);
    }
}

TEST(a_size_that_is_ambiguous_cut_or_absurd_is_refused)
{
    static const char *const CASES[] = {"1,234M", "314.572", "2097152+", "12Q", "-5M",  "1.2.3G",
                                        "G",      "9999P",   "1e99",     "inf", "4G 2M"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        int64_t bytes = 0;
        if (!cell_size(CASES[i], 1, &bytes))
            fail_msg("%s was read as %lld", CASES[i], (long long)bytes);
    }
}

TEST(durations_are_read_in_each_tools_form)
{
    static const struct {
        const char *text;
        double seconds;
    } CASES[] = {{"1-02:10:00", 94200}, {"26:00:00", 93600}, {"01:15.500", 75.5}, {"66ms", 0.066},
                 {"4m 19s", 259},       {"1d 2h", 93600},    {"1,5s", 1.5},       {"90", 90}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        double seconds = 0;
        assert_null(cell_duration(CASES[i].text, 1, &seconds));
        assert_between(seconds, CASES[i].seconds - 1e-9, CASES[i].seconds + 1e-9);
    }
}

TEST(a_duration_without_a_certain_unit_is_refused)
{
    static const char *const CASES[] = {"02:10", "90", "1-02:10:+", "00:61:00", "5 years", "4m 19"};
    double seconds = 0;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_non_null(cell_duration(CASES[i], 0, &seconds));
}

TEST(a_date_is_local_unless_it_has_a_zone_and_is_never_guessed)
{
    static const char *const SAME[] = {
        "2026-03-04T07:00:00", "2026-03-04 07:00",    "Wed Mar  4 07:00:00 2026",
        "04.03.2026 07:00:00", "4 Mar 2026 07:00:00", "2026-03-04T12:00:00Z",
        "1772625600",          "1772625600000"};
    setenv("TZ", "EST5", 1);
    tzset();
    double epoch_s = 0;
    for (size_t i = 0; i < COUNT_OF(SAME); i++) {
        assert_null(cell_moment(SAME[i], &epoch_s));
        assert_between(epoch_s, 1772625600, 1772625600);
    }
    static const char *const LATER[] = {"14/03/2026 07:00", "14-03-2026 07:00:00",
                                        "3/14/2026 7:00:00 AM"};
    for (size_t i = 0; i < COUNT_OF(LATER); i++) {
        assert_null(cell_moment(LATER[i], &epoch_s));
        assert_between(epoch_s, 1773489600, 1773489600);
    }
    assert_non_null(cell_moment("04/03/2026 07:00:00", &epoch_s));
    assert_non_null(cell_moment("46085.29", &epoch_s));
}

TEST(a_map_is_stepped_through_past_quotes_and_brackets)
{
    const char *text = "{'a, b: c}': 1.5, \"d\": {'e': [1, 2]}, 'f': 'it\\'s'}";
    struct pairs pairs = pairs_in(text, strchr(text, '\0'));
    const char *seen = "";
    while (pairs_next(&pairs))
        seen = format("%s<%.*s=%.*s>", seen, (int)pairs.key.length, pairs.key.start,
                      (int)pairs.value.length, pairs.value.start);
    assert_string_equal(seen, "<a, b: c}=1.5><d={'e': [1, 2]}><f=it\\'s>");
    assert_true(pairs.is_whole);
}

RUN_TESTS(T(sizes_are_powers_of_1024_however_they_are_spelled),
          T(a_size_that_is_ambiguous_cut_or_absurd_is_refused),
          T(durations_are_read_in_each_tools_form), T(a_duration_without_a_certain_unit_is_refused),
          T(a_date_is_local_unless_it_has_a_zone_and_is_never_guessed),
          T(a_map_is_stepped_through_past_quotes_and_brackets))
