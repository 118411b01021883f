#include "peakmem/record/store.h"
#include "peakmem/record/json.h"

static void add_file_name_part(struct text *name, const char *part)
{
    for (; *part; part++)
        if (*part > ' ' && *part < 0x7f && !strchr("/:\\", *part))
            text_add_char(name, *part);
}

void store_init(struct store *store, const char *folder, const struct record *record)
{
    SCOPED(text) name = {0};
    add_file_name_part(&name, timestamp_phrase(record->start).text);
    text_add_char(&name, '-');
    add_file_name_part(&name, record->host ? record->host : "");
    text_printf(&name, "-%d", (int)getpid());

    *store = (struct store){.folder = folder};
    text_printf(&store->path, "%s/%s.json", folder, text_string(&name));
    text_printf(&store->draft_path, "%s/.%s.draft", folder, text_string(&name));
}

/* The folder is made only when it is missing: on a parallel file system each call counts. */
static int write_draft(const struct store *store, const struct text *content)
{
    const char *draft = text_string(&store->draft_path);
    int status = file_create(draft, content);
    /* Left by a writer that was killed, or by someone else who can write to the folder. */
    if (status == -EEXIST && unlink(draft) == 0)
        status = file_create(draft, content);
    if (status != -ENOENT)
        return status;
    status = make_folders(store->folder);
    return status ? status : file_create(draft, content);
}

int store_check(const struct store *store)
{
    int status = write_draft(store, &(struct text){0});
    unlink(text_string(&store->draft_path));
    return status;
}

int store_save(const struct store *store, const struct record *record)
{
    SCOPED(text) json = {0};
    json_add_record(&json, record, true);
    int status = write_draft(store, &json);
    if (status == 0 && rename(text_string(&store->draft_path), text_string(&store->path)) != 0)
        status = -errno;
    if (status != 0)
        unlink(text_string(&store->draft_path));
    return status;
}

/* A peak can rise by a tenth only about a hundred times, so the prompt writes are few. */
double store_wait_s(int64_t saved_peak_bytes, int64_t peak_bytes)
{
    int64_t rise_bytes = peak_bytes - saved_peak_bytes;
    if (rise_bytes <= 0)
        return STORE_HEARTBEAT_S;
    if (rise_bytes >= saved_peak_bytes / 10)
        return 0.1;
    return rise_bytes >= saved_peak_bytes / 100 ? 0.5 : 10;
}
