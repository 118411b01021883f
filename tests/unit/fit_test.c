/* The fit on known laws, and its properties on seeded random runs. */
#include "check.h"

#include <math.h>

#include "peakmem/report/predict/fit.h"
#include "peakmem/report/predict/split.h"

enum { MOST_POINTS = 40, MOST_BOUNDS = 3, ROUNDS = 1500 };

/* Values are in MiB. */
static const struct precision PRECISION = {0.25, 0.02, 32, 100, 0.25, 0.08, 0.75};

struct trial {
    struct point points[MOST_POINTS];
    size_t count;
    struct lower_bound bounds[MOST_BOUNDS];
    size_t bound_count;
};

#define TRIAL(...) ((struct trial){{__VA_ARGS__}, COUNT_OF(((struct point[]){__VA_ARGS__}))})

static struct fit fit_with(struct trial *trial, struct precision precision)
{
    return fit_of(
        (struct observations){trial->points, trial->count, trial->bounds, trial->bound_count},
        precision);
}

static struct forecast forecast_of(struct trial trial, double size)
{
    struct fit fit = fit_with(&trial, PRECISION);
    return fit_forecast(&fit, size);
}

static enum growth growth_of(struct trial trial)
{
    struct fit fit = fit_with(&trial, PRECISION);
    return fit_growth(&fit);
}

static double random_share(uint64_t *seed)
{
    return (double)next_random(seed, 1000000) / 1e6;
}

/* Any law, any noise, sizes that are far apart, close, equal or 0, and a few unfinished runs. */
static struct trial random_trial(uint64_t *seed)
{
    static const double NOISES[] = {0, 0.01, 0.1, 1};
    static const double SPANS[] = {1, 1.0001, 1.5, 8, 1000};
    struct trial trial = {.count = 1 + (size_t)next_random(seed, next_random(seed, 2) ? 5 : 40),
                          .bound_count = (size_t)excess(next_random(seed, 8), 4)};
    double exponent = (double)next_random(seed, 7) / 2;
    double noise = NOISES[next_random(seed, COUNT_OF(NOISES))];
    double span = SPANS[next_random(seed, COUNT_OF(SPANS))];
    double base = 500 * random_share(seed);
    for (size_t i = 0; i < trial.count; i++) {
        double reach = next_random(seed, 30) ? pow(span, -(double)next_random(seed, 12) / 11) : 0;
        double value = (base + 900 * pow(reach, exponent)) * (1 + noise * random_share(seed));
        trial.points[i] = (struct point){1000 * reach, value};
    }
    for (size_t i = 0; i < trial.bound_count; i++)
        trial.bounds[i] = (struct lower_bound){3000 * random_share(seed), 5000 * random_share(seed),
                                               next_random(seed, 2)};
    return trial;
}

static void assert_close(double value, double wanted)
{
    assert_between(value, wanted - 1e-6 * fabs(wanted), wanted + 1e-6 * fabs(wanted));
}

TEST(each_law_is_followed_to_ten_times_the_largest_test)
{
    static const struct {
        double linear;
        double gain;
        double exponent;
        enum growth growth;
    } LAWS[] = {{0, 0, 1, GROWTH_CONSTANT}, {2, 0, 1, GROWTH_LINEAR},
                {0, 1, 1.5, GROWTH_FASTER}, {0, 0.1, 2, GROWTH_FASTER},
                {4, 0.1, 2, GROWTH_FASTER}, {0, 0.01, 3, GROWTH_FASTER}};
    for (size_t i = 0; i < COUNT_OF(LAWS); i++) {
        struct trial trial = {.count = 4};
        for (size_t j = 0; j <= trial.count; j++) {
            double size = j < trial.count ? 10 * ((double)j + 1) : 400;
            trial.points[j] = (struct point){size, 200 + LAWS[i].linear * size +
                                                       LAWS[i].gain * pow(size, LAWS[i].exponent)};
        }
        double truth = trial.points[trial.count].value;
        struct forecast forecast = forecast_of(trial, 400);
        assert_int_equal(growth_of(trial), LAWS[i].growth);
        assert_between(forecast.expected / truth, 0.99, 1.01);
        assert_between(forecast.high / truth, 1.1, 1.5);
    }
}

/* A program's true need, in MiB, where the largest test has size 1. */
enum law_kind { FLAT, LINE, SQUARE, LINE_AND_SQUARE, BEHIND_A_FIXED_STEP, FAINT_SQUARE, LAW_KINDS };

struct program {
    enum law_kind kind;
    double base;
    double gain;
};

static double need_of_program(struct program program, double size)
{
    const double growths[] = {0, size, size * size, (size + size * size) / 2, 0, size * size};
    if (program.kind == BEHIND_A_FIXED_STEP)
        return max_f64(program.base, program.gain * size);
    return program.base + program.gain * growths[program.kind];
}

static struct program random_program(uint64_t *seed, enum law_kind kind)
{
    double base = 20 * pow(25, random_share(seed));
    if (kind == FAINT_SQUARE)
        return (struct program){kind, 10 + base / 12, pow(10, random_share(seed))};
    return (struct program){kind, base, base * (1.2 + 15 * pow(random_share(seed), 2))};
}

/* Three to five tests whose sizes double or rise evenly, a few pages from the truth. */
static struct trial tests_of(uint64_t *seed, struct program program)
{
    struct trial trial = {.count = 3 + (size_t)next_random(seed, 3)};
    bool is_even = next_random(seed, 3) == 0;
    for (size_t i = 0; i < trial.count; i++) {
        double size = is_even ? (double)(i + 1) / (double)trial.count : pow(0.5, (double)i);
        trial.points[i] =
            (struct point){size, need_of_program(program, size) + 0.1 * random_share(seed)};
    }
    return trial;
}

static double request_of(struct forecast forecast)
{
    return forecast.refusal ? INFINITY : max_f64(forecast.high, 1.15 * forecast.expected);
}

TEST(the_real_run_is_covered_or_declined_whatever_the_law)
{
    uint64_t seed = 6;
    for (int round = 0; round < ROUNDS; round++) {
        struct program program = random_program(&seed, (enum law_kind)(round % LAW_KINDS));
        double size = 2 * pow(15, random_share(&seed));
        double request = request_of(forecast_of(tests_of(&seed, program), size));
        double need = need_of_program(program, size);
        /* What the tests do show gets its request, and a tight one. */
        assert_between(request, need, program.kind <= SQUARE ? 1.5 * need + 70 : INFINITY);
    }
}

TEST(one_odd_run_never_cuts_the_request_below_the_need)
{
    static const double FACTORS[] = {0.01, 0.4, 3, 10};
    uint64_t seed = 7;
    for (int round = 0; round < ROUNDS; round++) {
        struct program program = random_program(&seed, (enum law_kind)(round % LAW_KINDS));
        struct trial trial = tests_of(&seed, program);
        double odd_size = next_random(&seed, 2)
                              ? trial.points[next_random(&seed, (int64_t)trial.count)].size
                              : 2 * pow(0.05, random_share(&seed));
        trial.points[trial.count++] =
            (struct point){odd_size, need_of_program(program, odd_size) *
                                         FACTORS[next_random(&seed, COUNT_OF(FACTORS))]};
        double size = 2 * pow(15, random_share(&seed));
        assert_between(request_of(forecast_of(trial, size)), need_of_program(program, size),
                       INFINITY);
    }
}

TEST(a_run_that_did_nothing_is_named_and_changes_little)
{
    for (int size = 100; size <= 400; size += 100) {
        struct trial trial = TRIAL({25, 27}, {50, 52}, {100, 102}, {200, 202}, {size, 2});
        assert_between(forecast_of(trial, 2000).high, 2002, 2800);
        struct point odd = fit_with(&trial, PRECISION).readings.odd;
        assert_true(odd.size == size && odd.value == 2);
    }
    assert_int_equal(forecast_of(TRIAL({1, 100}, {2, 200}, {4, 2}), 40).refusal, REFUSAL_ODD_RUN);
}

TEST(tests_that_show_only_start_up_prove_nothing_far_away)
{
    struct trial trial = TRIAL({25, 30}, {50, 30}, {100, 30});
    struct fit fit = fit_with(&trial, PRECISION);
    assert_between(fit_forecast(&fit, 12000).high, 30, 150);
    fit.seen.may_be_start_up = true;
    assert_int_equal(fit_forecast(&fit, 12000).refusal, REFUSAL_UNCLEAR_GROWTH);
    assert_between(fit_forecast(&fit, 500).high, 30, 100);
}

TEST(memory_that_levels_off_is_judged_by_the_largest_runs)
{
    struct trial trial = TRIAL({1, 100}, {2, 500}, {4, 900}, {8, 1000}, {16, 1001}, {32, 1002});
    assert_int_equal(growth_of(trial), GROWTH_LEVELLING);
    assert_between(forecast_of(trial, 128).high, 1002, 3000);
}

TEST(a_step_or_a_slight_bend_is_covered_but_not_expected_to_be_a_faster_law)
{
    assert_int_equal(growth_of(TRIAL({1, 14}, {2, 14}, {4, 15}, {8, 14}, {16, 680})),
                     GROWTH_LINEAR);
    struct trial bent = TRIAL({1, 5000}, {2, 5020}, {4, 5100});
    assert_int_equal(growth_of(bent), GROWTH_LINEAR);
    assert_between(forecast_of(bent, 40).high, 15000, 25000);
}

TEST(one_size_far_from_two_close_ones_does_not_make_a_constant)
{
    assert_int_equal(growth_of(TRIAL({10, 30}, {100, 210}, {100.1, 211})), GROWTH_LINEAR);
}

TEST(few_or_close_sizes_say_nothing_of_a_larger_input)
{
    struct trial two = TRIAL({10, 50}, {40, 110}, {40, 112});
    assert_true(forecast_of(two, 41).high < 0);
    assert_between(forecast_of(two, 20).high, 112, 150);
    struct trial close = TRIAL({100, 50}, {101, 52}, {102, 51});
    assert_between(forecast_of(close, 110).high, 52, 100);
    assert_true(forecast_of(close, 200).high < 0);
    assert_true(forecast_of(TRIAL({10, 30}, {100, 210}, {101, 211}), 1000).high < 0);
    assert_true(forecast_of((struct trial){.bounds = {{1, 5}}, .bound_count = 1}, 1).high < 0);
}

TEST(the_range_widens_with_the_reach)
{
    struct trial trial = TRIAL({10, 500}, {20, 1000}, {40, 2000});
    double last_width = 0;
    for (int doublings = 0; doublings < 12; doublings++) {
        struct forecast forecast = forecast_of(trial, 50 << doublings);
        assert_true(forecast.high / forecast.low > last_width);
        last_width = forecast.high / forecast.low;
    }
}

TEST(tests_too_small_to_show_growth_promise_little)
{
    assert_true(forecast_of(TRIAL({1, 60}, {2, 60}, {4, 60}), 40000).high > 2500);
}

TEST(a_killed_run_raises_the_answer_and_never_lowers_it)
{
    struct trial trial = TRIAL({10, 100}, {20, 200}, {40, 400});
    struct forecast before = forecast_of(trial, 400);
    trial.bounds[trial.bound_count++] = (struct lower_bound){200, 500, true};
    assert_close(forecast_of(trial, 400).expected, before.expected);
    assert_close(forecast_of(trial, 400).high, before.high);

    trial.bounds[0].value = 3000;
    assert_true(forecast_of(trial, 200).follows_bound);
    assert_close(forecast_of(trial, 200).high, 6000);
    assert_true(forecast_of(trial, 199).high > 3000);
    assert_between(forecast_of(trial, 400).expected, 5900, 6000);
    assert_close(forecast_of(trial, 20).expected, 200);
}

TEST(a_small_input_does_not_pay_for_the_scatter_of_large_ones)
{
    struct trial trial =
        TRIAL({1, 100}, {1.1, 104}, {1.2, 99}, {900, 9000}, {1000, 12000}, {1100, 10000});
    assert_between(forecast_of(trial, 1).high, 100, 200);
}

TEST(units_do_not_matter)
{
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct trial trial = random_trial(&seed);
        struct trial scaled = trial;
        for (size_t i = 0; i < MOST_POINTS; i++)
            scaled.points[i] =
                (struct point){trial.points[i].size * 0x1p30, trial.points[i].value / 1024};
        for (size_t i = 0; i < MOST_BOUNDS; i++) {
            scaled.bounds[i].size *= 0x1p30;
            scaled.bounds[i].value /= 1024;
        }
        struct fit fit = fit_with(
            &scaled, (struct precision){PRECISION.noise / 1024, PRECISION.noise_share,
                                        PRECISION.slack / 1024, PRECISION.negligible / 1024,
                                        PRECISION.unseen / 1024, PRECISION.widening,
                                        PRECISION.least_curve / 1024});
        double size = pow(20000, random_share(&seed));
        struct forecast wanted = forecast_of(trial, size);
        struct forecast forecast = fit_forecast(&fit, size * 0x1p30);
        assert_close(forecast.high * (wanted.high < 0 ? 1 : 1024), wanted.high);
        assert_close(forecast.expected * (wanted.high < 0 ? 1 : 1024), wanted.expected);
    }
}

TEST(order_does_not_matter)
{
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        struct trial trial = random_trial(&seed);
        struct trial reversed = trial;
        for (size_t i = 0; i < trial.count; i++)
            reversed.points[i] = trial.points[trial.count - 1 - i];
        for (size_t i = 0; i < trial.bound_count; i++)
            reversed.bounds[i] = trial.bounds[trial.bound_count - 1 - i];
        double size = pow(20000, random_share(&seed));
        assert_close(forecast_of(reversed, size).high, forecast_of(trial, size).high);
        assert_close(forecast_of(reversed, size).expected, forecast_of(trial, size).expected);
    }
}

TEST(a_larger_input_never_gets_less_and_no_figure_is_nan)
{
    uint64_t seed = 3;
    for (int round = 0; round < ROUNDS; round++) {
        struct trial trial = random_trial(&seed);
        struct fit fit = fit_with(&trial, PRECISION);
        struct forecast last = {0};
        for (int step = 0; step < 120; step++) {
            struct forecast next = fit_forecast(&fit, step ? 0.5 * pow(1.1, step) : 0);
            if (next.high == UNKNOWN)
                break;
            assert_true(isfinite(next.high) && 0 <= next.low && next.low <= next.expected &&
                        next.expected <= next.high);
            assert_between(next.expected, last.expected * (1 - 1e-12), INFINITY);
            assert_between(next.high, last.high * (1 - 1e-12), INFINITY);
            last = next;
        }
    }
}

TEST(no_size_gets_less_than_a_run_of_that_size_has_needed)
{
    uint64_t seed = 4;
    for (int round = 0; round < ROUNDS; round++) {
        struct trial trial = random_trial(&seed);
        struct fit fit = fit_with(&trial, PRECISION);
        for (size_t i = 0; i < trial.count; i++) {
            const struct point *point = &trial.points[i];
            struct forecast forecast = fit_forecast(&fit, point->size);
            assert_true(forecast.refusal || forecast.expected >= point->value);
        }
        for (size_t i = 0; i < trial.bound_count; i++) {
            double expected = fit_forecast(&fit, trial.bounds[i].size).expected;
            assert_true(expected == UNKNOWN || expected >= trial.bounds[i].value - 1e-6);
        }
    }
}

TEST(a_job_gets_the_most_that_its_steps_need_at_any_moment)
{
    enum { MOMENTS = 12, MOST_STEPS = 6 };
    uint64_t seed = 8;
    for (int round = 0; round < ROUNDS; round++) {
        struct step steps[MOST_STEPS];
        size_t count = 1 + (size_t)next_random(&seed, MOST_STEPS);
        double needs[2 * MOMENTS] = {0};
        double most = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t start = next_random(&seed, MOMENTS);
            int64_t end = start + 1 + next_random(&seed, MOMENTS / 2);
            double need = 1 + (double)next_random(&seed, 1000);
            steps[i] = (struct step){(double)start, (double)end, .memory = {0, need, need}};
            for (int64_t moment = start; moment < end; moment++)
                most = max_f64(most, needs[moment] += need);
        }
        /* The shell held 5 MiB in the test, and no step did. */
        assert_close(steps_together(steps, count, 5).high, most + 5);
    }
}

static struct tiers tiers_for(const struct task *tasks, size_t count)
{
    struct arena arena = {0};
    struct tiers tiers = tiers_of(&arena, tasks, count);
    arena_free(&arena);
    return tiers;
}

TEST(tiers_are_added_only_where_they_save)
{
    struct task alike[] = {{1, 100, 1}, {2, 110, 1}, {3, 105, 1}};
    assert_int_equal(tiers_for(alike, COUNT_OF(alike)).count, 1);

    struct task two[] = {{1, 100, 1}, {2, 1200, 1}, {3, 120, 1}, {4, 1100, 1}};
    struct tiers tiers = tiers_for(two, COUNT_OF(two));
    assert_true(tiers.count == 2 && tiers.request_bytes[0] == 120 &&
                tiers.request_bytes[1] == 1200);
    assert_close(tiers.saved_share, 0.45);

    struct task three[] = {{1, 100, 5}, {2, 500, 5}, {3, 1000, 1}};
    assert_int_equal(tiers_for(three, COUNT_OF(three)).count, 3);
}

TEST(every_task_is_in_a_tier_that_covers_it_and_the_saving_adds_up)
{
    uint64_t seed = 5;
    for (int round = 0; round < ROUNDS; round++) {
        struct task tasks[MOST_POINTS];
        size_t count = 1 + (size_t)next_random(&seed, MOST_POINTS);
        for (size_t i = 0; i < count; i++)
            tasks[i] = (struct task){0, 100 << next_random(&seed, 7), 1 + random_share(&seed)};
        struct tiers tiers = tiers_for(tasks, count);
        double saved = 0;
        for (size_t i = 0; i < count; i++) {
            size_t tier = tier_of(&tiers, &tasks[i]);
            assert_true(tier < tiers.count);
            saved += (double)(tiers.request_bytes[tiers.count - 1] - tiers.request_bytes[tier]) *
                     tasks[i].seconds;
        }
        assert_close(tiers.saved_byte_seconds, saved);
    }
}

RUN_TESTS(T(each_law_is_followed_to_ten_times_the_largest_test),
          T(the_real_run_is_covered_or_declined_whatever_the_law),
          T(one_odd_run_never_cuts_the_request_below_the_need),
          T(a_run_that_did_nothing_is_named_and_changes_little),
          T(tests_that_show_only_start_up_prove_nothing_far_away),
          T(memory_that_levels_off_is_judged_by_the_largest_runs),
          T(a_step_or_a_slight_bend_is_covered_but_not_expected_to_be_a_faster_law),
          T(one_size_far_from_two_close_ones_does_not_make_a_constant),
          T(few_or_close_sizes_say_nothing_of_a_larger_input), T(the_range_widens_with_the_reach),
          T(tests_too_small_to_show_growth_promise_little),
          T(a_killed_run_raises_the_answer_and_never_lowers_it),
          T(a_small_input_does_not_pay_for_the_scatter_of_large_ones), T(units_do_not_matter),
          T(order_does_not_matter), T(a_larger_input_never_gets_less_and_no_figure_is_nan),
          T(no_size_gets_less_than_a_run_of_that_size_has_needed),
          T(a_job_gets_the_most_that_its_steps_need_at_any_moment),
          T(tiers_are_added_only_where_they_save),
          T(every_task_is_in_a_tier_that_covers_it_and_the_saving_adds_up))
