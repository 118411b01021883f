#include "peakmem/record/command.h"

#define SEPARATORS ";|&()`\n"

struct prefix {
    const char *names;
    const char *valued; /* options whose value is the next word; numbers need no mention */
    const char *verbs;  /* one of these must come first */
    bool has_image;
    bool is_launcher;
};

static const struct prefix PREFIXES[] = {
    {"nice nohup exec command setsid taskset chrt ionice", ""},
    {"{ ! do then else if while until", ""},
    {"env", "-u -C --unset --chdir"},
    {"timeout", "-s --signal"},
    {"time peakmem", "-f -o --format --output --label --record --log --syntax --input"},
    {"stdbuf", "-i -o -e"},
    {"sudo", "-u -g"},
    {"numactl", "-i -m -N -C"},
    {"conda mamba micromamba", "-n -p --name --prefix", "run"},
    {"uv poetry pixi", "-e --with --python", "run"},
    {"apptainer singularity", "-B -H -W --bind --env --home --pwd", "exec", .has_image = true},
    {"srun", "-p -A -J -o -e -w -m --mem --mpi --gres --cpu-bind", .is_launcher = true},
    {"mpirun mpiexec aprun ibrun torchrun",
     "-H -f -x -host --host -hosts -hostfile --hostfile -machinefile --bind-to -bind-to --map-by",
     .is_launcher = true},
};

/* `at` is just after a dollar sign. Returns where the variable's name ends. */
static const char *add_variable(const char *at, struct text *out)
{
    const char *name = at + (*at == '{');
    const char *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    const char *value = getenv(phrase_of("%.*s", (int)(end - name), name).text);
    /* A variable that the line itself sets is not known here, and then nor is the word. */
    text_add(out, value ? value : "$");
    return end + (name > at && *end == '}');
}

/* Moves past blanks, comments, separators and redirections, and notes them in `word`. */
static const char *find_start(const char *at, struct shell_word *word)
{
    for (;;) {
        at += strspn(at, " \t\r");
        const char *arrow = at + strspn(at, "0123456789");
        if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (starts_with(at, "\\\n")) {
            at += 2;
        } else if (*arrow == '<' || *arrow == '>') {
            word->redirection = *arrow;
            at = arrow + 1 + (arrow[1] == '&' || arrow[1] == '|');
        } else if (*at && strchr(SEPARATORS, *at)) {
            word->follows_separator = true;
            word->redirection = '\0';
            at++;
        } else {
            return at;
        }
    }
}

bool command_take_word(const char **line, bool expands, struct shell_word *word)
{
    *word = (struct shell_word){word->text};
    text_truncate(&word->text, 0);
    const char *at = *line = find_start(*line, word);
    if (expands && starts_with(at, "~/")) {
        add_variable("HOME", &word->text);
        at++;
    }
    for (char quote = '\0'; *at && (quote || !strchr(BLANKS SEPARATORS "<>", *at));) {
        char character = *at++;
        if (quote ? character == quote : character == '\'' || character == '"') {
            quote = (char)(quote ? '\0' : character);
        } else if (character == '\\' && quote != '\'' && *at) {
            text_add_bytes(&word->text, at, *at != '\n');
            at++;
        } else if (character == '$' && quote != '\'' && expands) {
            at = add_variable(at, &word->text);
        } else {
            word->is_pattern |= !quote && strchr("*?[", character);
            text_add_char(&word->text, character);
        }
    }
    bool has_word = at > *line;
    *line = at;
    return has_word;
}

bool command_take(const char **line, struct simple_command *command)
{
    struct shell_word word = {0};
    size_t count = 0;
    size_t used = 0;
    bool has_any = false;
    const char *at = *line;
    for (; command_take_word(&at, false, &word) && !(has_any && word.follows_separator);
         *line = at) {
        size_t size = word.text.length + 1;
        has_any = true;
        if (!word.redirection && count < COMMAND_WORDS_MAX && used + size <= sizeof command->text) {
            command->words[count++] = memcpy(command->text + used, text_string(&word.text), size);
            used += size;
        }
    }
    *line = has_any ? *line : at;
    command->words[count] = NULL;
    text_free(&word.text);
    return has_any;
}

/* A count, duration, size, mask or list of CPUs; but not a program such as 7z. */
static bool is_amount(const char *word)
{
    const char *rest = word + strspn(word, "0123456789.,:-");
    return starts_with_digit(word) &&
           (!*rest || *rest == 'x' || (strchr("smhdKMGT", *rest) && !rest[1]));
}

const char *const *command_past_options(const char *const *words, const char *valued)
{
    while (*words && (**words == '-' || is_amount(*words))) {
        /* Open MPI's --mca takes a name and a value. */
        int values = ends_with(*words, "-mca") ? 2 : is_listed(*words, valued);
        for (words++; values > 0 && *words; values--)
            words++;
    }
    return words;
}

static const struct prefix *prefix_at(const char *const *words, bool launchers)
{
    const char *name = base_name(*words);
    /* mpiexec.hydra and mpirun.openmpi too. */
    size_t length = starts_with(name, "mpi") ? strcspn(name, ".") : strlen(name);
    EACH_IN (prefix, PREFIXES)
        if (is_listed_part(name, length, prefix->names) && (launchers || !prefix->is_launcher) &&
            (!prefix->verbs || (words[1] && is_listed(words[1], prefix->verbs))))
            return prefix;
    return NULL;
}

const char *const *command_past_prefixes(const char *const *words, bool launchers)
{
    while (*words) {
        const char *const *next = words + 1;
        const struct prefix *prefix = prefix_at(words, launchers);
        if (prefix)
            next = command_past_options(next + (prefix->verbs != NULL), prefix->valued);
        else if ((*words)[strcspn(*words, "=/")] != '=')
            break;
        next += prefix && prefix->has_image && *next;
        if (prefix && !*next)
            break;
        words = next;
    }
    return words;
}
