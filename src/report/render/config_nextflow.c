/* A Nextflow configuration, with a withName selector for each process. */
#include "peakmem/report/render/config_resources.h"

/* A selector is a regular expression inside a Groovy string. A backslash in the name is written by
 * its code, since Groovy reads one before a "u" even in a comment. */
static void add_selector(struct text *out, const char *name)
{
    SCOPED(text) printable = {0};
    escape_terminal(&printable, name);
    text_add_char(out, '\'');
    for (const char *at = text_string(&printable); *at; at++) {
        if (*at == '\\' || *at == '\'')
            text_printf(out, "\\\\x%02x", *at);
        else
            text_printf(out, "%s%c", strchr("!$()*+.?[]^{|}", *at) ? "\\\\" : "", *at);
    }
    text_add_char(out, '\'');
}

static void add_process(struct text *out, const struct resources *resources)
{
    text_printf(out, "\n    // %s\n", resources->grounds.text);
    if (resources->caution)
        text_printf(out, "    // %s\n", resources->caution);
    if (resources->memory_bytes.base < 0) {
        text_add(out, "    // So ");
        add_selector(out, resources->name);
        text_add(out, " keeps its settings.\n");
        return;
    }
    if (resources->is_named_for_program)
        text_add(out, "    // Change this name to that of the process that runs it.\n");
    text_add(out, "    withName: ");
    add_selector(out, resources->name);
    text_printf(out, " {\n        memory = { %" PRId64 ".GB * task.attempt }\n",
                round_up(resources->memory_bytes.base / (double)GIB));
    if (resources->time_s.base >= 0)
        text_printf(out, "        time = { %" PRId64 ".min * task.attempt }\n",
                    round_up((resources->time_s.base + NEXTFLOW_EXTRA_S) / 60));
    if (known(resources->cpus))
        text_printf(out, "        cpus = %" PRId64 "\n", resources->cpus);
    text_add(out, "    }\n");
}

void config_add_nextflow(struct text *out, const struct resources *all, size_t count)
{
    text_printf(out,
                "// From peakmem-report. Save it, and add -c FILE to nextflow run.\n"
                "process {\n"
                "    // A task that the scheduler kills is tried again, with more.\n"
                "    // 2147483647 stands for a task that left no exit status.\n"
                "    errorStrategy = {\n"
                "        task.exitStatus in ((130..145) + 104 + 2147483647) ? 'retry' : 'finish'\n"
                "    }\n"
                "    maxRetries = %d\n",
                CONFIG_RETRIES);
    for (size_t i = 0; i < count; i++)
        add_process(out, &all[i]);
    text_add(out, "}\n");
}
