#include "peakmem/watch/input_names.h"

#include <string.h>

#include "peakmem/base/words.h"
#include "peakmem/record/command.h"

struct search {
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

static void search_line(const struct search *search, const char *line)
{
    struct shell_word word = {0};
    for (bool awaits_program = true; command_take_word(&line, true, &word);) {
        const char *text = text_string(&word.text);
        awaits_program |= word.follows_separator;
        bool is_program = awaits_program && !word.redirection && !strchr(text, '=');
        if (word.redirection != '>' && !is_program)
            offer(search, text, word.is_pattern);
        awaits_program &= !is_program;
    }
    text_free(&word.text);
}

void input_names_of_command(struct word_list command, name_taker take, void *state)
{
    struct search search = {take, state};
    bool is_in_shell = false;
    bool is_line = false;
    for (size_t i = 1; i < command.count; i++) {
        const char *word = command.words[i];
        is_in_shell |= is_listed(base_name(command.words[i - 1]), "sh bash dash ksh zsh");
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
