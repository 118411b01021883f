#include "fuzz.h"

#include "peakmem/base/escape.h"
#include "peakmem/text/format.h"
#include "peakmem/text/log.h"

static void try_input(char *text, size_t length)
{
    struct record record;
    const char *words[] = {text, text + length / 2};
    struct text out = {0};
    record_init(&record);
    record.command = (struct word_list){1 + length % 2, words};
    record.label = text;
    record.peak_bytes = (int64_t)length;
    if (format_check(text, NULL))
        format_add(&out, text, &(struct format_source){.record = &record});
    log_add_path(&out, text, &record);
    record_program(&record);

    text_truncate(&out, 0);
    escape_terminal_cut(&out, text, 40);
    MUST(columns_of(text_string(&out), out.length) <= 40);
    escape_json(&out, text);
    MUST(!strpbrk(text_string(&out), "\033\n\r"));
    text_truncate(&out, 0);
    escape_html(&out, text);
    MUST(!strpbrk(text_string(&out), "<>\"'"));
    text_free(&out);
}
