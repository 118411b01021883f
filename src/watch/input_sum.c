#include "peakmem/watch/input_sum.h"

#include <errno.h>
#include <string.h>

#include "peakmem/base/path_size.h"

/* Of a long path, the end says the most. */
static struct summed_file file_of(const char *name, int64_t bytes)
{
    struct summed_file file = {.bytes = bytes};
    name += excess((int64_t)strlen(name), INPUT_NAME_SIZE - 1);
    memcpy(file.name, name, strlen(name) + 1);
    return file;
}

void input_sum_add(struct input_sum *sum, const char *name, int64_t bytes)
{
    sum->total_bytes = min_i64(sum->total_bytes + bytes, QUANTITY_MAX);
    if (sum->count < INPUTS_MAX)
        sum->count++;
    else if (bytes <= sum->files[INPUTS_MAX - 1].bytes)
        return;
    size_t place = sum->count - 1;
    for (; place > 0 && sum->files[place - 1].bytes < bytes; place--)
        sum->files[place] = sum->files[place - 1];
    sum->files[place] = file_of(name, bytes);
}

void input_sum_fail(struct input_sum *sum, const char *name, int64_t fault)
{
    *sum = (struct input_sum){.count = 1, .fault = fault, .files = {file_of(name, UNKNOWN)}};
}

void input_sum_report(const struct input_sum *sum, struct record *record)
{
    if (sum->count == 0)
        return;
    if (sum->fault) {
        const char *cause = sum->fault == -ETIME ? "finding it took longer than the run"
                                                 : path_size_fault(sum->fault);
        NOTE(record, "input_unknown",
             "The size of %s is unknown (%s), so this run cannot serve --predict: correct --input, "
             "or give --size.",
             sum->files[0].name, cause);
        return;
    }
    record->input_size = (double)sum->total_bytes;
    record->input_unit = INPUT_UNIT_BYTES;
    record->input_origin = sum->is_given ? INPUT_ORIGIN_GIVEN : INPUT_ORIGIN_FOUND;
    record->input_count = sum->count;
    for (size_t i = 0; i < sum->count; i++)
        record->inputs[i] = (struct input_file){sum->files[i].name, sum->files[i].bytes};
}
