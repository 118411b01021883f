#include "peakmem/site/site.h"
#include <sys/mman.h>

static void take_step(void *totals, const struct record *record)
{
    steps_add(totals, record);
}

void site_summary_add(struct text *out, const struct site *site, const struct record *script,
                      const struct job_view *view, bool may_read)
{
    struct step_totals steps = {0};
    struct step_totals *shared =
        mmap(NULL, sizeof steps, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (may_read && (script->nodes > 1 || !view->is_known) && shared != MAP_FAILED) {
        bool has_all = site_folder_read(site->folder, &site->task, STEP_RECORDS, take_step, shared);
        steps = *shared;
        steps.whole_steps = has_all ? steps.whole_steps : 0;
    }
    site_report_add(out, script, view, &steps, &site->advice);
}
