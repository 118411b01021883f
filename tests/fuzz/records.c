#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "peakmem/base/file.h"
#include "peakmem/record/reader.h"
#include "peakmem/render/html.h"
#include "peakmem/render/survey_json.h"
#include "peakmem/render/survey_text.h"

static void take_record(void *survey, const struct record *record)
{
    survey_add(survey, record);
}

static void take_damage(void *survey, int64_t line, int64_t last_line, const char *what)
{
    (void)survey;
    MUST(line >= 1 && last_line >= line && *what);
}

static void try_input(char *text, size_t length)
{
    static const char *const SYNTAXES[] = {"slurm", "torque", "sge", "snakemake"};
    static struct reader reader = {take_record, take_damage};
    struct survey survey = {.now = 1.8e9};
    int fd = memfd_create("input", 0);
    MUST(write_all(fd, text, length) == 0 && lseek(fd, 0, SEEK_SET) == 0);
    reader.state = &survey;
    MUST(reader_read(&reader, fd) == 0);
    close(fd);
    if (survey.entry_count > 0) {
        struct text out = {0};
        const struct syntax *syntax = syntax_find(SYNTAXES[length % COUNT_OF(SYNTAXES)]);
        survey_merge(&survey, &(struct advice_options){15, syntax, NULL, ONE_NODE});
        survey_add_text(&out, &survey, false);
        survey_add_json(&out, &survey, 0);
        html_add_page(&out, &survey, false);
        MUST(!strchr(out.data, '\033'));
        text_free(&out);
    }
    survey_free(&survey);
}
