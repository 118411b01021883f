#include "peakmem/site/launcher.h"

#include <string.h>

enum { LAUNCH_ID_MAX = 200 };

struct launcher {
    const char *rank;
    const char *size;
    const char *needs;  /* must be set too */
    const char *unless; /* must not be */
    const char *id_parts[4];
};

/* The first that matches wins. srun is last: MPI launchers use it to start one daemon a node,
 * whose SLURM_PROCID all the ranks there inherit. */
static const struct launcher LAUNCHERS[] = {
    /* torchrun */
    {"RANK", "WORLD_SIZE", .needs = "LOCAL_RANK",
     .id_parts = {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT",
                  "TORCHELASTIC_RESTART_COUNT"}},
    {"RANK", "WORLD_SIZE", .needs = "TORCHELASTIC_RUN_ID",
     .id_parts = {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT",
                  "TORCHELASTIC_RESTART_COUNT"}},
    /* Open MPI */
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", .needs = "PMIX_NAMESPACE",
     .id_parts = {"PMIX_NAMESPACE"}},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", .id_parts = {"OMPI_MCA_ess_base_jobid"}},
    /* MVAPICH */
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", .id_parts = {"MPISPAWN_MPIRUN_ID"}},
    /* Cray PALS */
    {"PALS_RANKID", "PMI_SIZE", .id_parts = {"PALS_APID"}},
    /* PMIx, which has a size only when srun is the server */
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", .needs = "SLURM_PMIX_MAPPING_SERV",
     .id_parts = {"PMIX_NAMESPACE"}},
    {"PMIX_RANK", .id_parts = {"PMIX_NAMESPACE"}},
    /* PMI from Flux; then from Hydra (MPICH, Intel MPI) or srun; then Hydra's port mode */
    {"PMI_RANK", "PMI_SIZE", .needs = "FLUX_JOB_ID", .unless = "MPI_LOCALRANKID",
     .id_parts = {"FLUX_JOB_ID"}},
    {"PMI_RANK", "PMI_SIZE", .id_parts = {"I_MPI_HYDRA_UUID", "PMI_JOBID"}},
    {"PMI_ID", .id_parts = {"I_MPI_HYDRA_UUID", "PMI_PORT"}},
    /* Flux */
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", .id_parts = {"FLUX_JOB_ID"}},
    /* srun. A batch script has SLURM_PROCID=0 too, but no step, or one numbered below 0.
     * Under srun --pty it is a person who starts commands. */
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", .needs = "SLURM_STEP_ID", .unless = "SLURM_PTY_PORT",
     .id_parts = {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

static bool matches(environment variables, const struct launcher *launcher)
{
    if (!known(environment_count(variables, launcher->rank, 0)) ||
        environment_get(variables, launcher->unless))
        return false;
    if (launcher->needs && strcmp(launcher->needs, "SLURM_STEP_ID") == 0)
        return known(environment_count(variables, launcher->needs, 0));
    return !launcher->needs || environment_get(variables, launcher->needs);
}

static const char *launch_id(environment variables, const struct launcher *launcher,
                             struct record *record)
{
    struct text id = {0};
    for (size_t i = 0; i < COUNT_OF(launcher->id_parts); i++) {
        const char *part = environment_get(variables, launcher->id_parts[i]);
        if (part)
            text_printf(&id, "%s%s", id.length ? "." : "", part);
    }
    bool usable = id.length > 0 && id.length <= LAUNCH_ID_MAX;
    const char *kept = usable ? record_keep(record, "%s", id.data) : NULL;
    text_free(&id);
    return kept;
}

void launcher_describe(environment variables, struct record *record)
{
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++) {
        const struct launcher *launcher = &LAUNCHERS[i];
        if (matches(variables, launcher)) {
            record->rank = environment_count(variables, launcher->rank, 0);
            record->ranks = environment_count(variables, launcher->size, record->rank + 1);
            record->launch_id = launch_id(variables, launcher, record);
            return;
        }
    }
}

const char *hydra_control_port(const char *cmdline, size_t length)
{
    const char *end = cmdline + length;
    for (const char *word = cmdline; word < end; word += strlen(word) + 1) {
        const char *next = word + strlen(word) + 1;
        if (strcmp(word, "--control-port") == 0 && next < end)
            return strlen(next) <= LAUNCH_ID_MAX ? next : NULL;
    }
    return NULL;
}
