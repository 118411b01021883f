#include "peakmem/report/predict/formula.h"

#include "peakmem/advice/request.h"
#include "peakmem/report/predict/sample.h"

bool memory_formula_of(const struct group *group, const struct policy *policy,
                       struct memory_formula *formula)
{
    struct arena arena = {0};
    struct sample sample;
    sample_take(&arena, group, (struct sample_options){.keeps_fixed_files = true}, &sample);
    const struct fit *fit = &sample.fits[FIGURE_MEMORY];
    struct safe_line line;
    bool follows = fit_safe_line(fit, &line);
    arena_free(&arena);
    if (!follows)
        return false;

    double factor = margin_factor(policy);
    *formula = (struct memory_formula){
        request_size(round_up(min_f64(line.base, (double)QUANTITY_MAX)), policy),
        line.slope * factor, round_up(fit->largest_size)};
    /* The runs that were not fitted, as those on other numbers of CPUs, are covered too. */
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *run = group->runs[i];
        const struct entry_detail *detail = run->entries[0]->detail;
        if (detail->input_size < 0 || detail->input_unit == INPUT_UNIT_COUNT ||
            run->failed_unrelated)
            continue;
        double rest_bytes =
            (double)run->request.bytes - formula->bytes_per_input_byte * detail->input_size;
        formula->base_bytes = max_i64(formula->base_bytes, round_up(max_f64(rest_bytes, 0)));
    }
    return true;
}
