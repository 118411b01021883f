#include "peakmem/env/runtime.h"

static const struct runtime_facts RUNTIMES[] = {
    [RUNTIME_JVM] = {"Java",
                     {"/libjvm.so"},
                     "a quarter",
                     {"-Xmx", "-XX:MaxHeapSize=", "-mx"},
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
                        .is_hexadecimal = true,
                        .limit_covers_all = true},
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

/* Options in a variable may be quoted. */
#define SEPARATORS BLANKS "\"'"

static int64_t size_at(const char *value, const struct runtime_facts *facts)
{
    char *end = NULL;
    int64_t units = strtoll(value, &end, facts->is_hexadecimal ? 16 : 10);
    if (*end && !strchr(SEPARATORS, *end))
        return parse_size(phrase_until(value, SEPARATORS).text);
    bool is_valid = units > 0 && units <= QUANTITY_MAX / facts->bare_unit_bytes;
    return is_valid ? units * facts->bare_unit_bytes : UNKNOWN;
}

/* Java refuses to start with a least or soft size above the limit. It runs out of memory with a
 * young generation that is too large, and the older collectors make that a third of the heap. A
 * file of options may hold any of this. */
static const struct {
    const char *name;
    const char *prefixes[10];
} JAVA_OTHERS[] = {
    {"-Xms",
     {"-Xms", "-ms", "-XX:InitialHeapSize=", "-XX:MinHeapSize=", "@", "-XX:VMOptionsFile="}},
    {"-Xmn",
     {"-Xmn", "-XX:NewSize=", "-XX:MaxNewSize=", "-XX:NewRatio=", "-XX:+UseSerialGC",
      "-XX:+UseParallel", "-XX:+UseConcMarkSweepGC", "@", "-XX:VMOptionsFile="}},
    {"-XX:SoftMaxHeapSize", {"-XX:SoftMaxHeapSize="}},
};

static void add_other(struct heap_options *options, const char *name)
{
    const char *before = options->others.text;
    if (!is_listed(name, before))
        options->others = phrase_of("%s%s%s", before, *before ? " " : "", name);
}

/* The last setting among the words of `text` holds. Returns whether any was about the heap. */
static bool take_settings(const char *text, enum runtime runtime, struct heap_options *options)
{
    const struct runtime_facts *facts = runtime_facts(runtime);
    bool has_any = false;
    for (; text && *(text += strspn(text, SEPARATORS)); text += strcspn(text, SEPARATORS)) {
        for (const char *const *setting = facts->settings; *setting; setting++) {
            if (starts_with(text, *setting)) {
                options->limit_bytes = size_at(text + strlen(*setting), facts);
                has_any = true;
            }
        }
        for (size_t i = 0; i < COUNT_OF(JAVA_OTHERS) && runtime == RUNTIME_JVM; i++) {
            for (const char *const *prefix = JAVA_OTHERS[i].prefixes; *prefix; prefix++) {
                if (starts_with(text, *prefix)) {
                    add_other(options, JAVA_OTHERS[i].name);
                    has_any = true;
                }
            }
        }
    }
    return has_any;
}

/* The words from the main class, jar or script on are the program's own. */
static bool ends_options(const char *before, const char *word)
{
    bool is_value =
        is_listed(before, "-cp -classpath -p -r") ||
        (starts_with(before, "--") && !strchr(before, '=') && strcmp(before, "--module") != 0);
    return *word != '-' && *word != '@' && !is_value;
}

struct heap_options runtime_heap_options(enum runtime runtime, char *const *arguments,
                                         environment variables)
{
    const struct runtime_facts *facts = runtime_facts(runtime);
    size_t last = COUNT_OF(facts->variables) - 1;
    struct heap_options options = {UNKNOWN};
    for (size_t i = 0; i < last; i++)
        take_settings(environment_get(variables, facts->variables[i]), runtime, &options);
    /* A runtime with no variable of options has a variable for each setting. */
    for (char *const *word = variables; !facts->variables[0] && *word; word++)
        take_settings(*word, runtime, &options);
    for (char *const *word = arguments; word[0] && word[1] && !ends_options(word[0], word[1]);
         word++)
        take_settings(word[1], runtime, &options);
    if (take_settings(environment_get(variables, facts->variables[last]), runtime, &options))
        add_other(&options, facts->variables[last]);
    return options;
}

struct phrase runtime_setting(enum runtime runtime, int64_t heap_bytes)
{
    const struct runtime_facts *facts = runtime_facts(runtime);
    if (facts->is_hexadecimal)
        return phrase_of("%s0x%" PRIX64, facts->settings[0], (uint64_t)heap_bytes);
    return phrase_of("%s%" PRId64 "%s", facts->settings[0], heap_bytes / MIB, facts->advised_unit);
}

static struct phrase other_setting(const char *others, const char *name, const char *before,
                                   int64_t bytes)
{
    return is_listed(name, others) ? phrase_of(" %s%s%" PRId64 "m", name, before, bytes / MIB)
                                   : (struct phrase){0};
}

struct phrase runtime_settings(enum runtime runtime, int64_t heap_bytes, const char *others)
{
    others = others && runtime == RUNTIME_JVM ? others : "";
    return phrase_of("%s%s%s%s%s", runtime_setting(runtime, heap_bytes).text,
                     other_setting(others, "-Xms", "", heap_bytes).text,
                     other_setting(others, "-Xmn", "", heap_bytes / JAVA_YOUNG_PARTS).text,
                     other_setting(others, "-XX:SoftMaxHeapSize", "=", heap_bytes).text,
                     is_listed("_JAVA_OPTIONS", others) ? " in _JAVA_OPTIONS" : "");
}
