#include "peakmem/report/predict/sizing.h"
#include "peakmem/base/path_size.h"

/* Beside the largest file, one below this share is an index or settings. */
static const double ALIKE_SHARE = 0.1;

/* An input is plain or compressed if no more than this share of its bytes is the other. */
static const double STRAY_SHARE = 0.05;

static bool is_data(const struct input_file *file)
{
    const char *dot = file->name ? strrchr(base_name(file->name), '.') : NULL;
    bool is_script = dot && is_listed(dot + 1, "py R r jl m pl sh js jar");
    return file->name && file->bytes > 0 && !is_script;
}

/* Where a script is all that was found, the real size is in some argument, or there is none. */
static bool has_size(const struct entry *entry)
{
    const struct entry_detail *detail = entry->detail;
    bool has_data = detail->input_origin != INPUT_ORIGIN_FOUND || detail->input_count == 0;
    EACH (file, detail->inputs, detail->input_count)
        has_data |= is_data(file) && strcmp(base_name(file->name), entry->names->tool) != 0;
    return detail->input_size >= 0 && has_data;
}

/* The run's first command that has a size and, unless `like` is NULL, its tool and label. */
static const struct entry *sized_entry(const struct job_run *run, const struct entry_names *like)
{
    for (struct entry **entry = run->entries; entry < run->entries + run->entry_count; entry++)
        if (has_size(*entry) && (!like || ((*entry)->names->tool == like->tool &&
                                           (*entry)->names->label == like->label)))
            return *entry;
    return NULL;
}

/* The lead's run of the same round, or where the tests were jobs of their own, of the same job. */
static const struct entry *input_of(const struct group *group, const struct group *lead,
                                    int64_t index)
{
    const struct job_run *run = group->runs[index];
    if (index < lead->run_count && lead->runs[index]->entries[0]->job == run->entries[0]->job)
        return sized_entry(lead->runs[index], NULL);
    return run->job ? sized_entry(run->job, lead->runs[0]->entries[0]->names) : NULL;
}

static bool is_among(const struct input_file *file, const struct input_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (files[i].bytes == file->bytes && files[i].name && file->name &&
            strcmp(base_name(files[i].name), base_name(file->name)) == 0)
            return true;
    return false;
}

struct sizing sizing_of(struct arena *arena, const struct group *group, const struct group *lead)
{
    struct sizing sizing = {arena_take(arena, (size_t)group->run_count, sizeof(struct entry *))};
    const struct entry_detail *first = NULL;
    bool files_differ = false;
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct entry *entry = sizing.inputs[i] = input_of(group, lead, i);
        if (!entry)
            continue;
        const struct entry_detail *detail = entry->detail;
        sizing.sizes_differ |=
            sizing.latest && sizing.latest->detail->input_size != detail->input_size;
        sizing.latest = entry;
        sizing.has_counts |= detail->input_unit == INPUT_UNIT_COUNT;
        if (detail->input_count == 0 || job_run_failed(group->runs[i]))
            continue;
        if (!first) {
            first = detail;
            sizing.fixed_count = detail->input_count;
            memcpy(sizing.fixed, detail->inputs, detail->input_count * sizeof *detail->inputs);
        }
        files_differ |= detail->input_size != first->input_size;
        size_t kept = 0;
        for (size_t k = 0; k < sizing.fixed_count; k++)
            if (is_among(&sizing.fixed[k], detail->inputs, detail->input_count))
                sizing.fixed[kept++] = sizing.fixed[k];
        sizing.fixed_count = kept;
    }
    sizing.fixed_count *= files_differ;
    return sizing;
}

struct input_size sizing_of_files(const struct sizing *sizing, const struct input_file *files,
                                  size_t count, double total_bytes)
{
    struct input_size size = {total_bytes};
    double bytes = 0;
    double compressed_bytes = 0;
    EACH (file, files, count) {
        if (is_among(file, sizing->fixed, sizing->fixed_count)) {
            size.value = max_f64(size.value - (double)file->bytes, 0);
        } else if (is_data(file)) {
            size.file_count++;
            size.main_bytes = max_i64(size.main_bytes, file->bytes);
            size.alike_count += ratio(file->bytes, size.main_bytes) >= ALIKE_SHARE;
            bytes += (double)file->bytes;
            compressed_bytes += (double)(known(file->compressed_bytes)    ? file->compressed_bytes
                                         : path_is_compressed(file->name) ? file->bytes
                                                                          : 0);
        }
    }
    if (bytes > 0)
        size.kind = compressed_bytes <= STRAY_SHARE * bytes         ? SIZE_OF_PLAIN_FILES
                    : compressed_bytes >= (1 - STRAY_SHARE) * bytes ? SIZE_OF_COMPRESSED_FILES
                                                                    : SIZE_OF_MIXED_FILES;
    return size;
}

struct input_size sizing_of_entry(const struct sizing *sizing, const struct entry *entry)
{
    if (!entry)
        return (struct input_size){UNKNOWN};
    const struct entry_detail *detail = entry->detail;
    if (detail->input_unit == INPUT_UNIT_COUNT)
        return (struct input_size){detail->input_size, SIZE_IN_COUNTS};
    /* After --size=250k and --size=500k, --size=1M is a count too. */
    if (sizing->has_counts && detail->input_origin == INPUT_ORIGIN_GIVEN && !detail->input_count)
        return (struct input_size){detail->input_size * MILLIONS_PER_MIB, SIZE_IN_COUNTS};
    return sizing_of_files(sizing, detail->inputs, detail->input_count, detail->input_size);
}
