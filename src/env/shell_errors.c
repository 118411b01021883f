#include "peakmem/env/slurm_log.h"

/* Errors in other files, such as a login profile, are common and mostly harmless. */
static bool is_measured_script(const char *name, struct word_list measured)
{
    bool is_line = measured.count == 1 && strpbrk(measured.words[0], BLANKS ";");
    for (size_t i = 0; i < measured.count; i++)
        if (strcmp(name, base_name(measured.words[i])) == 0)
            return true;
    return is_listed(name, is_line ? "bash sh" : "slurm_script");
}

/* "job.sh: line 3: pyhton: command not found", and dash's "job.sh: 3: pyhton: not found". */
struct phrase shell_error_in(const char *line, struct word_list measured)
{
    static const char *const REASONS[] = {": command not found",
                                          ": not found",
                                          ": Permission denied",
                                          ": No such file or directory",
                                          ": Is a directory",
                                          ": cannot execute: required file not found",
                                          NULL};
    const char *script_end = strstr(line, ": ");
    if (!script_end)
        return (struct phrase){""};
    /* Python stops as soon when a module is missing. If it is the command, its status tells. */
    if ((starts_with(line, "ModuleNotFoundError: ") || starts_with(line, "ImportError: ")) &&
        measured.count > 0 && !starts_with(base_name(measured.words[0]), "python"))
        return (struct phrase){"python"};
    const char *number = script_end + (starts_with(script_end, ": line ") ? 7 : 2);
    size_t digits = strspn(number, "0123456789");
    const char *command = digits ? text_past(number + digits, ": ") : NULL;
    const char *reason = command ? strstr(command, ": ") : NULL;
    const char *slash = memrchr(line, '/', (size_t)(script_end - line));
    const char *script = slash ? slash + 1 : line;
    if (!reason || !find_word(reason, REASONS) ||
        !is_measured_script(phrase_of("%.*s", (int)(script_end - script), script).text, measured))
        return (struct phrase){""};
    return phrase_of("%.*s", (int)(reason - command), command);
}

struct phrase shell_error_in_log(const struct slurm_log *log, struct word_list measured)
{
    struct phrase found = {""};
    for (int at_end = 0; at_end <= 1 && !*found.text; at_end++) {
        char *rest = NULL;
        slurm_log_read(log, at_end, &rest);
        while (rest && !*found.text)
            found = shell_error_in(strsep(&rest, "\r\n"), measured);
    }
    return found;
}
