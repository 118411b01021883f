#include "peakmem/watch/input_names.h"

#include <ctype.h>
#include <string.h>

#include "peakmem/base/words.h"

#define OPERATORS "|&;()<>`\n"

struct search {
    environment variables;
    name_taker take;
    void *state;
};

/* Aligners take their reads as "a.fq,b.fq". */
static void offer_list(const struct search *search, const char *list)
{
    struct text item = {0};
    while (*list) {
        size_t length = strcspn(list, ",");
        text_truncate(&item, 0);
        text_add_bytes(&item, list, length);
        search->take(text_string(&item), false, search->state);
        list += length + (list[length] == ',');
    }
    text_free(&item);
}

static void offer(const struct search *search, const char *word, bool is_pattern)
{
    const char *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : word;
    search->take(word, is_pattern, search->state);
    if (equals)
        search->take(value, false, search->state);
    if (strchr(value, ','))
        offer_list(search, value);
}

static void add_variable(const struct search *search, const char *name, size_t length,
                         struct text *word)
{
    const char *value =
        environment_get(search->variables, phrase_of("%.*s", (int)length, name).text);
    /* A variable that the line itself sets is not known here, and then nor is the file. */
    text_add(word, value ? value : "$");
}

/* `at` is just after a dollar sign. Returns where the variable's name ends. */
static const char *expand(const struct search *search, const char *at, struct text *word)
{
    bool has_braces = *at == '{';
    const char *name = at + has_braces;
    const char *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    add_variable(search, name, (size_t)(end - name), word);
    return end + (has_braces && *end == '}');
}

/* Takes off quotes and fills in exported variables. Returns where the word ends. */
static const char *read_word(const struct search *search, const char *at, struct text *word,
                             bool *is_pattern)
{
    char quote = '\0';
    if (starts_with(at, "~/")) {
        add_variable(search, "HOME", strlen("HOME"), word);
        at++;
    }
    while (*at && (quote || !strchr(BLANKS OPERATORS, *at))) {
        char character = *at++;
        if (character == quote) {
            quote = '\0';
        } else if (!quote && (character == '\'' || character == '"')) {
            quote = character;
        } else if (character == '\\' && quote != '\'' && *at) {
            text_add_bytes(word, at, *at != '\n');
            at++;
        } else if (character == '$' && quote != '\'') {
            at = expand(search, at, word);
        } else {
            *is_pattern |= !quote && strchr("*?[", character);
            text_add_char(word, character);
        }
    }
    return at;
}

static void search_line(const struct search *search, const char *at)
{
    struct text word = {0};
    bool awaits_program = true;
    char redirection = '\0';
    while (*(at += strspn(at, " \t\r"))) {
        if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (*at == '<' || *at == '>') {
            redirection = *at++;
            at += *at == '&' || *at == '|';
        } else if (strchr(OPERATORS, *at++)) {
            awaits_program = true;
            redirection = '\0';
        } else {
            bool is_pattern = false;
            text_truncate(&word, 0);
            at = read_word(search, at - 1, &word, &is_pattern);
            bool is_program = awaits_program && !redirection && !strchr(text_string(&word), '=');
            if (redirection != '>' && !is_program)
                offer(search, text_string(&word), is_pattern);
            awaits_program &= !is_program;
            redirection = '\0';
        }
    }
    text_free(&word);
}

void input_names_of_command(struct word_list command, environment variables, name_taker take,
                            void *state)
{
    static const char *const SHELLS[] = {"sh", "bash", "dash", "ksh", "zsh", NULL};
    struct search search = {variables, take, state};
    bool is_in_shell = false;
    bool is_line = false;
    for (size_t i = 1; i < command.count; i++) {
        const char *word = command.words[i];
        is_in_shell |= find_word(base_name(command.words[i - 1]), SHELLS) != NULL;
        if (is_in_shell && word[0] == '-') {
            is_line |= word[1] != '-' && strchr(word, 'c');
        } else if (is_line) {
            search_line(&search, word);
            is_line = is_in_shell = false;
            continue;
        }
        offer(&search, word, false);
    }
}
