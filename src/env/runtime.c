#include "peakmem/env/runtime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "peakmem/base/size.h"
#include "peakmem/base/words.h"

static const struct runtime_facts RUNTIMES[] = {
    [RUNTIME_JVM] = {"Java",
                     {"/libjvm.so"},
                     "a quarter",
                     {"-Xmx", "-XX:MaxHeapSize="},
                     {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"},
                     .bare_unit_bytes = 1,
                     .heap_is_one_range = true,
                     .advised_unit = "m"},
    [RUNTIME_NODE] = {"Node.js",
                      {"/bin/node\n", "/libnode.so"},
                      "at most half",
                      {"--max-old-space-size=", "--max_old_space_size="},
                      {"NODE_OPTIONS"},
                      .bare_unit_bytes = MIB,
                      .advised_unit = ""},
    [RUNTIME_DOTNET] = {".NET",
                        {"/libcoreclr.so"},
                        "three quarters",
                        {"DOTNET_GCHeapHardLimit=", "COMPlus_GCHeapHardLimit="},
                        .bare_unit_bytes = 1,
                        .is_hexadecimal = true},
};

const struct runtime_facts *runtime_facts(enum runtime runtime)
{
    return &RUNTIMES[runtime];
}

enum runtime runtime_in_maps(const char *maps)
{
    for (enum runtime runtime = RUNTIME_JVM; runtime < COUNT_OF(RUNTIMES); runtime++)
        for (size_t i = 0; i < COUNT_OF(RUNTIMES->marks) && RUNTIMES[runtime].marks[i]; i++)
            if (strstr(maps, RUNTIMES[runtime].marks[i]))
                return runtime;
    return RUNTIME_NONE;
}

/* The heap is reserved whole, and made writable as it grows. So of the unbroken ranges of
 * addresses, the one with the most that is writable has at least as much as the heap's. */
int64_t runtime_heap_bound(enum runtime runtime, const char *maps)
{
    /* ZGC keeps its heap in a file, in pieces. */
    if (!runtime_facts(runtime)->heap_is_one_range || strstr(maps, "java_heap"))
        return UNKNOWN;
    uint64_t range_end = 0;
    int64_t range_bytes = 0;
    int64_t most_bytes = UNKNOWN;
    for (const char *line = maps; line; line = next_line(line)) {
        char *rest = NULL;
        uint64_t from = strtoull(line, &rest, 16);
        uint64_t to = *rest == '-' ? strtoull(rest + 1, &rest, 16) : 0;
        if (to <= from || to - from > QUANTITY_MAX)
            continue;
        range_bytes = from == range_end ? range_bytes : 0;
        range_bytes += starts_with(rest, " rw") ? (int64_t)(to - from) : 0;
        range_end = to;
        most_bytes = max_i64(most_bytes, range_bytes);
    }
    return most_bytes;
}

static int64_t size_at(const char *value, const struct runtime_facts *facts)
{
    char *end = NULL;
    int64_t units = strtoll(value, &end, facts->is_hexadecimal ? 16 : 10);
    if (*end && !strchr(BLANKS, *end))
        return parse_size(phrase_of("%.*s", (int)strcspn(value, BLANKS), value).text);
    bool is_valid = units > 0 && units <= QUANTITY_MAX / facts->bare_unit_bytes;
    return is_valid ? units * facts->bare_unit_bytes : UNKNOWN;
}

/* The last setting among the words of `text` holds. */
static void take_settings(const char *text, const struct runtime_facts *facts, int64_t *bytes)
{
    for (; text && *(text += strspn(text, BLANKS)); text += strcspn(text, BLANKS))
        for (const char *const *setting = facts->settings; *setting; setting++)
            if (starts_with(text, *setting))
                *bytes = size_at(text + strlen(*setting), facts);
}

int64_t runtime_heap_limit(enum runtime runtime, char *const *arguments, environment variables)
{
    const struct runtime_facts *facts = runtime_facts(runtime);
    size_t last = COUNT_OF(facts->variables) - 1;
    int64_t bytes = UNKNOWN;
    for (size_t i = 0; i < last; i++)
        take_settings(environment_get(variables, facts->variables[i]), facts, &bytes);
    /* A runtime with no variable of options has a variable for each setting. */
    for (char *const *word = facts->variables[0] ? arguments : variables; *word; word++)
        take_settings(*word, facts, &bytes);
    take_settings(environment_get(variables, facts->variables[last]), facts, &bytes);
    return bytes;
}

struct phrase runtime_setting(enum runtime runtime, int64_t heap_bytes)
{
    const struct runtime_facts *facts = runtime_facts(runtime);
    if (facts->is_hexadecimal)
        return phrase_of("%s0x%" PRIX64, facts->settings[0], (uint64_t)heap_bytes);
    return phrase_of("%s%" PRId64 "%s", facts->settings[0], heap_bytes / MIB, facts->advised_unit);
}
