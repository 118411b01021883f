/* What --predict is given: a number, a size, a multiple, or files and folders. */
#include "peakmem/base/path_size.h"
#include "peakmem/report/commands.h"

static bool parse_figure(struct target *target)
{
    const char *text = target->text;
    size_t stem = strcspn(text, "xX");
    bool is_multiple = text[stem] && rest_is(text + stem, "x") && stem < sizeof(struct phrase);
    struct amount amount =
        parse_amount(is_multiple ? phrase_of("%.*s", (int)stem, text).text : text);
    target->kind = is_multiple ? TARGET_MULTIPLE : amount.is_bytes ? TARGET_BYTES : TARGET_NUMBER;
    target->value = amount.value;
    target->may_be_millions = amount.is_bytes && (ends_with(text, "M") || ends_with(text, "m"));
    return amount.value >= 0 && !(is_multiple && amount.is_bytes);
}

/* Digits with separators, as in "1,000" or "1,5G", and no list of files. */
static bool is_grouped_number(const char *text)
{
    size_t length = strspn(text, "0123456789.,_' ");
    return starts_with_digit(text) && strcspn(text, ",_' ") + 1 < length &&
           strspn(text + length, "kKmMgGtTiIbBxX") == strlen(text + length);
}

static void complain_of_missing(const char *text)
{
    if (is_grouped_number(text))
        complain("--predict=%s: write a number without separators, and with a point for decimals "
                 "(1000000, 1.5G)",
                 text);
    else if (strpbrk(text, "*?["))
        complain("--predict=%s: a pattern is not expanded here; repeat --predict for files that "
                 "each get a run, or give the folder, or A,B, for those that one run reads",
                 text);
    else
        complain("--predict=%s: no such file or folder, and not a size (40G), a number (2.5e6) or "
                 "a multiple of the largest test (50x)",
                 text);
}

static bool add_path(struct target *target, const char *path)
{
    struct path_size size = path_size(path, FOLDER_ENTRIES_MAX);
    if (size.bytes == -ENOENT && path == target->text)
        complain_of_missing(path);
    else if (size.bytes < 0)
        complain("--predict cannot take the size of '%s': %s", path, path_size_fault(size.bytes));
    target->value = min_f64(target->value + (double)size.bytes, (double)QUANTITY_MAX);
    target->files[target->file_count++] =
        (struct input_file){path, size.bytes, size.compressed_bytes};
    return size.bytes >= 0;
}

static bool add_listed_paths(struct arena *arena, struct target *target)
{
    size_t length = strlen(target->text);
    char *list = memcpy(arena_take(arena, length + 1, 1), target->text, length + 1);
    for (const char *path; (path = strsep(&list, ","));) {
        path += strspn(path, " ");
        if ((*path || list) && !add_path(target, path))
            return false;
    }
    return true;
}

const char *query_take_target(const char *text, void *member)
{
    struct query *query = member;
    struct target *target = &query->targets[query->count++];
    target->text = text;
    struct stat file;
    SCOPED(text) scratch = {0};
    bool exists = stat(path_from_home(&scratch, text), &file) == 0;
    bool is_figure = parse_figure(target);
    if (is_figure && exists) {
        complain("--predict=%s is both a number and a name here: write 0%s for the number, or ./%s "
                 "for the name",
                 text, text, text);
        return "";
    }
    if (is_figure)
        return NULL;
    bool is_list = !exists && strchr(text, ',') && !is_grouped_number(text);
    *target = (struct target){text, TARGET_FILES, .is_folder = exists && S_ISDIR(file.st_mode)};
    target->files = arena_take(&query->arena, is_list ? strlen(text) : 1, sizeof *target->files);
    bool is_sized = is_list ? add_listed_paths(&query->arena, target) : add_path(target, text);
    return is_sized ? NULL : "";
}
