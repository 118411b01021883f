#include "peakmem/report/predict/fixed_files.h"

#include <string.h>

#include "peakmem/base/words.h"

/* Beside the largest file, one below this share is a script or settings. */
static const double ALIKE_SHARE = 0.1;

static bool is_among(const struct input_file *file, const struct input_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (files[i].bytes == file->bytes && files[i].name && file->name &&
            (files[i].name == file->name ||
             strcmp(base_name(files[i].name), base_name(file->name)) == 0))
            return true;
    return false;
}

void fixed_files_narrow(struct fixed_files *fixed, const struct entry_detail *run)
{
    if (run->input_count == 0)
        return;
    if (!fixed->first_run) {
        fixed->first_run = run;
        fixed->count = run->input_count;
        memcpy(fixed->files, run->inputs, fixed->count * sizeof *run->inputs);
    }
    fixed->sizes_differ |= run->input_size != fixed->first_run->input_size;
    size_t kept = 0;
    for (size_t i = 0; i < fixed->count; i++)
        if (fixed->files[i].bytes > 0 && is_among(&fixed->files[i], run->inputs, run->input_count))
            fixed->files[kept++] = fixed->files[i];
    fixed->count = kept;
}

bool fixed_files_have(const struct fixed_files *fixed, const struct input_file *file)
{
    return fixed->sizes_differ && is_among(file, fixed->files, fixed->count);
}

double fixed_files_rest(const struct fixed_files *fixed, const struct entry_detail *run)
{
    double size = run->input_size;
    for (size_t i = 0; i < run->input_count && fixed->count > 0; i++)
        if (fixed_files_have(fixed, &run->inputs[i]))
            size -= (double)run->inputs[i].bytes;
    return max_f64(size, 0);
}

const struct input_file *fixed_files_main_input(const struct fixed_files *fixed,
                                                const struct entry_detail *run, size_t *alike)
{
    const struct input_file *largest = NULL;
    *alike = 0;
    for (size_t i = 0; i < run->input_count; i++) {
        const struct input_file *file = &run->inputs[i];
        if (!file->name || file->bytes <= 0 || fixed_files_have(fixed, file))
            continue;
        largest = largest ? largest : file;
        *alike += ratio(file->bytes, largest->bytes) >= ALIKE_SHARE;
    }
    return largest;
}

bool is_data_file(const struct entry *run, size_t index)
{
    const char *path = run->detail->inputs[index].name;
    const char *name = base_name(path ? path : "");
    const char *dot = strrchr(name, '.');
    return strcmp(name, run->names->tool) != 0 &&
           !(dot && is_listed(dot + 1, "py R r jl m pl sh js jar"));
}

size_t count_data_files(const struct entry *run)
{
    size_t count = 0;
    for (size_t i = 0; i < run->detail->input_count; i++)
        count += is_data_file(run, i);
    return count;
}
