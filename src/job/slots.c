#include "peakmem/job/slots.h"

/* A high just before a command exits shows only once it has been reaped. */
static const double HIGH_SHOWS_WITHIN_S = 0.1;

/* Slots come from a file, which may have been damaged. */
static int64_t sane(int64_t figure)
{
    return clamp_i64(figure, 0, QUANTITY_MAX);
}

static void add_total(struct job_total *total, const struct job_total *part)
{
    if (part->usage.peak_bytes > total->usage.peak_bytes)
        snprintf(total->largest_tool, JOB_TOOL_SIZE, "%.*s", JOB_TOOL_SIZE - 1, part->largest_tool);
    usage_add(&total->usage, &part->usage);
    total->commands = sane(total->commands) + sane(part->commands);
    if (part->first_start_ms > 0 &&
        (!total->first_start_ms || part->first_start_ms < total->first_start_ms))
        total->first_start_ms = part->first_start_ms;
    for (size_t i = 0; i < COUNT_OF(total->heap_bytes); i++)
        total->heap_bytes[i] = max_i64(total->heap_bytes[i], sane(part->heap_bytes[i]));
}

struct job_view slots_view(struct slots slots)
{
    struct job_view view = {.is_known = true, .origin_ms = sane(slots.own->origin_ms)};
    EACH (slot, slots.items, slots.count)
        add_total(&view.total, &slot->total);
    return view;
}

/* Commands at once cover their time only once, so one that joins others takes their origin. */
void slots_begin(struct slots slots, double start)
{
    int64_t start_ms = (int64_t)(start * 1000);
    int64_t origin_ms = start_ms - slots_view(slots).total.usage.measured_ms;
    EACH (slot, slots.items, slots.count)
        if (slot != slots.own && slot->is_open)
            origin_ms = slot->origin_ms;
    /* The last holder was killed, and never told how its command ended. */
    slots.own->total.usage.flags |= slots.own->is_open ? USAGE_FAILED : 0;
    slots.own->is_open = true;
    slots.own->now = slots.own->high = (struct holding){0};
    slots.own->began = slots.own->looked = start;
    slots.own->origin_ms = origin_ms;
    add_total(&slots.own->total, &(struct job_total){.first_start_ms = start_ms});
}

/* Another command that has seen its high since we last looked may have had it at the moment of
 * ours, even if it has ended by now. Commands at once mostly map the same files, so the largest
 * stands for them all. */
void slots_hold(struct slots slots, struct holding now, struct holding high, double at)
{
    struct slot *own = slots.own;
    double since = max_f64(own->began, own->looked - HIGH_SHOWS_WITHIN_S);
    if (high.nonfile_bytes >= own->high.nonfile_bytes || own->high_seen < since) {
        own->high = high;
        own->high_seen = at;
    }
    own->now = now;
    own->looked = at;
    struct holding sum = own->high;

    EACH (slot, slots.items, slots.count) {
        const struct holding *other = slot->high_seen > since ? &slot->high : &slot->now;
        if (slot == slots.own || other->nonfile_bytes <= 0)
            continue;
        sum.nonfile_bytes += sane(other->nonfile_bytes);
        sum.file_bytes = max_i64(sum.file_bytes, sane(other->file_bytes));
        sum.virtual_bytes += sane(other->virtual_bytes);
        sum.millicpus += sane(other->millicpus);
    }
    if (sum.nonfile_bytes > own->high.nonfile_bytes)
        usage_add(&slots.own->total.usage,
                  &(struct usage){.need_bytes = sum.nonfile_bytes + sum.file_bytes,
                                  .nonfile_bytes = sum.nonfile_bytes,
                                  .virtual_bytes = sum.virtual_bytes,
                                  .busiest_millicpus = sum.millicpus});
}

static void add_usage(struct job_total *total, const struct usage *usage, const char *tool)
{
    struct job_total part = {*usage};
    snprintf(part.largest_tool, JOB_TOOL_SIZE, "%s", tool ? tool : "");
    add_total(total, &part);
}

void slots_add(struct slots slots, const struct usage *usage, const char *tool)
{
    add_usage(&slots.own->total, usage, tool);
}

void slots_end(struct slots slots, const struct record *record)
{
    bool is_nested = known(record->nested_in);
    struct usage usage = is_nested ? usage_of_nested(record) : usage_in_job(record);
    struct usage reported = usage_reported_for_job(record);
    /* The next command finds unmeasured work for itself, and may know better. */
    reported.unmeasured_bytes = 0;
    usage_add(&usage, &reported);
    /* Later commands see what was left running, where the job has a cgroup. */
    usage.flags &= known(record->other_bytes) ? ~USAGE_LEFT_GROWING : ~0;
    slots_add(slots, &usage, record->tool);
    int64_t *heap_bytes = &slots.own->total.heap_bytes[record->runtime];
    if (!is_nested && !(usage.flags & USAGE_FAILED))
        *heap_bytes = max_i64(*heap_bytes, record->request_heap_bytes);
    slots.own->is_open = false;
    slots.own->now = (struct holding){0};
}

struct job_total job_total_with(const struct job_view *view, const struct record *record)
{
    struct job_total total = view->total;
    struct usage own = usage_in_job(record);
    int64_t end_ms = (int64_t)(record->start * 1000) + own.measured_ms;
    if (view->origin_ms)
        own.measured_ms = end_ms - view->origin_ms;
    if (record->job_start < 0 && total.first_start_ms)
        own.elapsed_ms = max_i64(own.elapsed_ms, end_ms - total.first_start_ms);
    add_usage(&total, &own, record->tool);
    return total;
}
