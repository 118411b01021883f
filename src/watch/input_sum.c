#include "peakmem/watch/input_sum.h"

void input_sum_add(struct input_sum *sum, const char *name, struct path_size size)
{
    if (size.bytes < 0)
        *sum = (struct input_sum){0};
    sum->total_bytes = min_i64(sum->total_bytes + size.bytes, QUANTITY_MAX);
    if (sum->count < INPUTS_MAX)
        sum->count++;
    else if (size.bytes <= sum->files[INPUTS_MAX - 1].size.bytes)
        return;
    struct summed_file *file = &sum->files[sum->count - 1];
    for (; file > sum->files && file[-1].size.bytes < size.bytes; file--)
        *file = file[-1];
    /* Of a long path, the end says the most. */
    name += excess((int64_t)strlen(name), INPUT_NAME_SIZE - 1);
    memcpy(file->name, name, strlen(name) + 1);
    file->size = size;
}

void input_sum_report(const struct input_sum *sum, struct record *record)
{
    if (sum->count == 0)
        return;
    if (sum->total_bytes < 0) {
        const char *cause = sum->total_bytes == -ETIME ? "finding it took longer than the run"
                                                       : path_size_fault(sum->total_bytes);
        NOTE(record, "input_unknown",
             "The size of %s is unknown (%s): for --predict, correct --input or give --size.",
             sum->files[0].name, cause);
        return;
    }
    record->input_size = (double)sum->total_bytes;
    record->input_unit = INPUT_UNIT_BYTES;
    record->input_origin = sum->is_given ? INPUT_ORIGIN_GIVEN : INPUT_ORIGIN_FOUND;
    record->input_count = sum->count;
    for (size_t i = 0; i < sum->count; i++)
        record->inputs[i] = (struct input_file){sum->files[i].name, sum->files[i].size.bytes,
                                                sum->files[i].size.compressed_bytes};
}
