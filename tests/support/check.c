#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "peakmem/base/arena.h"
#include "peakmem/base/file.h"
#include "peakmem/base/words.h"
#include "peakmem/record/json.h"

#include "check.h"
#include "shell.h"

static struct arena arena;
static char scratch[] = "/var/tmp/peakmem-test-XXXXXX";

void check_between(double value, double low, double high, const char *what, const char *file,
                   int line)
{
    if (value >= low && value <= high)
        return;
    print_error("%s is %.6g, not from %.6g to %.6g\n", what, value, low, high);
    _fail(file, line);
}

static const char *squeezed(const char *text)
{
    char *copy = arena_take(&arena, strlen(text) + 1, 1);
    for (char *out = copy; *text; out++) {
        size_t blanks = strspn(text, " \n");
        *out = *(blanks ? " " : text);
        text += blanks ? blanks : 1;
    }
    return copy;
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (text && (strstr(squeezed(text), squeezed(part)) != NULL) == wanted)
        return;
    fprintf(stderr, "\"%s\" is %s:\n%s\n", part, wanted ? "missing from" : "found in",
            text ? text : "(null)");
    _fail(file, line);
}

const char *format(const char *pattern, ...)
{
    char *made = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&made, pattern, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    const char *kept = arena_intern(&arena, made);
    free(made);
    return kept;
}

static void forget_site(void)
{
    static const char *const PREFIXES[] = {"SLURM", "PBS_",  "LSB_",    "SGE_",       "_CONDOR",
                                           "PMI",   "OMPI_", "PEAKMEM", "KUBERNETES", "TIME="};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        for (char **entry = environ; *entry;) {
            if (starts_with(*entry, PREFIXES[i]))
                unsetenv(format("%.*s", (int)strcspn(*entry, "="), *entry));
            else
                entry++;
        }
    }
}

int enter_scratch(void **state)
{
    (void)state;
    const char *build = getenv("BUILD");
    if (!build || !getenv("SOURCE") || !mkdtemp(scratch))
        return -1;
    setenv("PATH", format("%s:%s/tests:%s", build, build, getenv("PATH")), 1);
    setenv("LC_ALL", "C", 1);
    setenv("TZ", "UTC0", 1);
    forget_site();
    setenv("PEAKMEM_TMPDIR", scratch, 1);
    return chdir(scratch);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file, (void)type;
    return place->level > 0 ? remove(path) : 0;
}

int end_test(void **state)
{
    (void)state;
    end_jobs();
    arena_free(&arena);
    return nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

int leave_scratch(void **state)
{
    (void)state;
    return rmdir(scratch);
}

const char *read_file(const char *path)
{
    struct text content = {0};
    int status = file_read(AT_FDCWD, path, &content);
    const char *kept = arena_intern(&arena, text_string(&content));
    text_free(&content);
    if (status != 0)
        fail_msg("%s: %s", path, strerror(-status));
    return kept;
}

void write_file(const char *path, const char *content)
{
    if (strchr(path, '/'))
        make_folders(format("%.*s", (int)(base_name(path) - path), path));
    unlink(path);
    assert_int_equal(file_create(path, &(struct text){(char *)content, strlen(content)}), 0);
}

size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

double number_after(const char *text, const char *words)
{
    assert_contains(text, words);
    words = squeezed(words);
    return strtod(strstr(squeezed(text), words) + strlen(words), NULL);
}

const char *unpack_fixture(const char *name)
{
    const char *at = read_file(format("%s/tests/fixtures/%s", getenv("SOURCE"), name));
    for (at = strstr(at, "\n== "); at;) {
        const char *path = at + strlen("\n== ");
        const char *body = path + strcspn(path, "\n");
        at = strstr(body, "\n== ");
        write_file(format("%s/%.*s", name, (int)(body - path), path),
                   format("%.*s", at ? (int)(at - body) : (int)strlen(body), body + 1));
    }
    return name;
}

struct record *record_from(const char *json)
{
    struct record *record = arena_take(&arena, 1, sizeof *record);
    size_t most_words = strlen(json) + 1;
    struct word_buffer words = {arena_take(&arena, most_words, sizeof(char *)), most_words};
    struct json scan = {json, arena_take(&arena, 2 * most_words, 1), NULL};
    struct phrase wrong = json_read_record(&scan, &words, record);
    if (wrong.text[0])
        fail_msg("%s: %.900s", wrong.text, json);
    return record;
}

bool has_note(const struct record *record, const char *code)
{
    for (size_t i = 0; i < record->note_count; i++)
        if (strcmp(record->notes[i].code, code) == 0)
            return true;
    return false;
}

int64_t next_random(uint64_t *seed, int64_t below)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((*seed >> 11) % (uint64_t)below);
}
