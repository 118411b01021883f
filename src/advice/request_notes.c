#include "peakmem/advice/notes.h"
#include "peakmem/job/need.h"
#include "peakmem/record/command.h"

/* A smaller request is worth a note if it saves this much. */
static const double WORTH_SAVING_SHARE = 0.2;
static const int64_t WORTH_SAVING_BYTES = 100 * MIB;

static const int64_t FAR_TOO_MUCH_BYTES = 4 * GIB;

/* The system keeps a little of a node for itself. */
static const double USABLE_SHARE_OF_NODE = 0.97;

/* Parts of the names of GPUs that have no memory of their own. */
static const char *const GPUS_ON_HOST_MEMORY[] = {"GB10", "MI300A"};

static void note_mapped_files(struct record *record, const struct advice *offered)
{
    const struct usage *usage = &offered->usage;
    int64_t without_bytes = request_size(usage->nonfile_bytes, offered->policy);
    if (offered->request.bytes - without_bytes >=
        max_i64(scale(offered->request.bytes, WORTH_SAVING_SHARE), WORTH_SAVING_BYTES))
        NOTE(record, "mapped_files",
             "Files mapped into memory add %s, and can be dropped and reread: %" PRId64
             "M would do without them, but may be much slower.",
             size_phrase(usage->need_bytes - usage->nonfile_bytes).text, without_bytes / MIB);
}

static void note_gpu_on_host_memory(struct record *record)
{
    const char *model = NULL;
    EACH (gpu, record->gpus, record->gpu_count)
        EACH_IN (name, GPUS_ON_HOST_MEMORY)
            if (!model && gpu->name && strstr(gpu->name, *name))
                model = *name;
    if (model)
        NOTE(record, "gpu_shares_memory",
             "The %s takes its memory from the node's, which may be missing from the request: "
             "add the GPU's use to it.",
             model);
}

static void note_workflow(struct record *record)
{
    if (record->command.count == 0)
        return;
    struct phrase tool = phrase_until(tool_of_command(record).text, " ");
    if (is_listed(tool.text, "snakemake nextflow"))
        NOTE(record, "whole_workflow",
             "This is for %s with all that it ran here, and not for one rule or process: man "
             "peakmem-history shows how to measure each.",
             tool.text);
}

bool is_beyond_node(int64_t request_bytes, int64_t node_bytes)
{
    return ratio(request_bytes, node_bytes) > USABLE_SHARE_OF_NODE;
}

void request_notes_add(struct record *record, const struct advice *offered)
{
    int64_t request_bytes = offered->request.bytes;
    int64_t limit_bytes = offered->usage.limit_bytes;
    if (advice_is_measured(offered)) {
        note_mapped_files(record, offered);
        split_job_add_note(record, offered);
    }
    int64_t enough_bytes =
        max_i64(request_bytes, limit_is_virtual(record) ? offered->usage.virtual_bytes : 0);
    if (advice_is_measured(offered) && limit_was_asked_for(record) &&
        limit_bytes > max_i64(2 * enough_bytes, enough_bytes + FAR_TOO_MUCH_BYTES))
        NOTE(record, "over_requested",
             "The limit of %s is far more than is needed: ask for less, and the job will start "
             "sooner.",
             round_size_phrase(limit_bytes).text);
    if (is_beyond_node(request_bytes, record->node_bytes))
        NOTE(record, "beyond_node",
             "The request is more than this node can give (it has %s): use a larger node, or "
             "spread the work over several.",
             size_phrase(record->node_bytes).text);
    note_gpu_on_host_memory(record);
    note_workflow(record);
}
