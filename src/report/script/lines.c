#include "peakmem/report/script/lines.h"
#include "peakmem/record/command.h"

/* "<<END", "<<-'END'"; not "<<<word" or "1 << 4". */
static struct span here_document_end(const char *at, const char *end)
{
    while ((at = memmem(at, (size_t)(end - at), "<<", 2))) {
        size_t marks = strspn(at, "<");
        at += marks;
        const char *word = at + strspn(at, "- \t'\"\\");
        if (marks == 2 && (isalpha((unsigned char)*word) || *word == '_'))
            return (struct span){word, word + strcspn(word, BLANKS "'\";|&<>)")};
    }
    return (struct span){0};
}

bool script_next_line(struct script_line *line)
{
    const char *start = line->rest.start;
    if (start == line->rest.end)
        return false;
    const char *newline = memchr(start, '\n', span_length(line->rest));
    line->start = start + (line->number++ == 0 && starts_with(start, "\xef\xbb\xbf") ? 3 : 0);
    line->end = newline ? newline : line->rest.end;
    line->rest.start = line->end + (newline != NULL);
    line->words_end = line->end - (line->end > line->start && line->end[-1] == '\r');
    line->words_end -= line->words_end > line->start && line->words_end[-1] == '\\';
    line->follows_command |= line->is_command;
    line->is_in_text = line->text_end.start != NULL;

    const char *first = line->start + strspn(line->start, " \t\r");
    line->is_command = !line->is_in_text && first < line->end && *first != '#';
    size_t length = span_length(line->text_end);
    if (line->is_command)
        line->text_end = here_document_end(first, line->end);
    else if (line->is_in_text && strncmp(first, line->text_end.start, length) == 0 &&
             strchr("\r\n", first[length]))
        line->text_end = (struct span){0};
    return true;
}

static const char SETS_UP[] =
    ". : [ [[ { } case cat cd chmod conda cp date declare do done echo else esac eval exit export "
    "fi for hostname ln local ls mamba micromamba mkdir ml module mv nvidia-smi peakmem-report "
    "popd printf pushd pwd read rm set shopt source spack test then touch trap ulimit umask unset "
    "wait which";

static void add_step(struct script_work *work, const char *const *words)
{
    for (; *words; words++) {
        const char *size = strcmp(*words, "--mem") == 0 ? words[1] : text_past(*words, "--mem=");
        if (size)
            work->step_bytes =
                max_i64(work->step_bytes, max_i64(parse_size(size), parse_count(size) * MIB));
    }
}

static void add_command(struct script_work *work, const char *const *words, int64_t *loops)
{
    const char *const *first = command_past_prefixes(words, false);
    if (!*first)
        return;
    const char *name = base_name(*first);
    *loops += strcmp(name, "for") == 0 || is_listed(*words, "while until");
    *loops -= strcmp(name, "done") == 0;
    /* Once the work has begun, a file that is read in is more of it. */
    bool reads_work = work->commands > 0 && is_listed(name, "source .") && first[1] &&
                      !ends_with(first[1], "activate");
    if (is_listed(name, SETS_UP) && !reads_work)
        return;
    work->has_launcher |= command_past_prefixes(first, true) != first;
    if (strcmp(name, "srun") == 0)
        add_step(work, first);
    bool is_wrapped = false;
    for (; *words; words++)
        is_wrapped |= strcmp(base_name(*words), "peakmem") == 0;
    work->commands += *loops > 0 ? 2 : 1;
    work->uses_peakmem |= is_wrapped;
    work->ends_unwrapped = work->uses_peakmem && !is_wrapped;
}

/* What is in $(...) finds a name or a number, as in input=$(sed -n "${task}p" list). */
static void hide_substitutions(struct text *line)
{
    for (size_t at = 1, depth = 0; at < line->length; at++) {
        char character = line->data[at];
        depth += character == '(' && (depth > 0 || line->data[at - 1] == '$');
        if (depth > 0)
            line->data[at] = '_';
        depth -= character == ')' && depth > 0;
    }
}

struct script_work script_work_of(struct span text)
{
    struct script_work work = {0};
    SCOPED(text) joined = {0};
    int64_t loops = 0;
    for (struct script_line line = {.rest = text}; script_next_line(&line);) {
        if (!line.is_command)
            continue;
        text_add_bytes(&joined, line.start, (size_t)(line.words_end - line.start));
        if (*line.words_end == '\\')
            continue;
        hide_substitutions(&joined);
        struct simple_command command;
        for (const char *rest = text_string(&joined); command_take(&rest, &command);)
            add_command(&work, command.words, &loops);
        text_truncate(&joined, 0);
    }
    return work;
}
