#include "peakmem/env/scheduler.h"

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
    /* srun */
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", .id_parts = {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

/* srun also speaks PMIx, PMI and PALS, and then sets their variables. */
static bool is_set_by_srun(environment variables, const struct launcher *launcher)
{
    if (starts_with(launcher->rank, "SLURM_"))
        return true;
    if (!environment_get(variables, "SLURM_STEP_ID"))
        return false;
    const char *name_space = environment_get(variables, "PMIX_NAMESPACE");
    if (strcmp(launcher->rank, "PMIX_RANK") == 0)
        return name_space && starts_with(name_space, "slurm.pmix");
    if (strcmp(launcher->rank, "PALS_RANKID") == 0)
        return compare_strings(environment_get(variables, "SLURM_MPI_TYPE"), "cray_shasta") == 0;
    return strcmp(launcher->rank, "PMI_RANK") == 0 &&
           !environment_get(variables, "MPI_LOCALRANKID") &&
           !environment_get(variables, "FLUX_JOB_ID");
}

static bool matches(environment variables, const struct launcher *launcher)
{
    return known(environment_count(variables, launcher->rank, 0)) &&
           !environment_get(variables, launcher->unless) &&
           (!launcher->needs || environment_get(variables, launcher->needs)) &&
           (!is_set_by_srun(variables, launcher) || slurm_role(variables) == SLURM_TASK);
}

static const char *launch_id(environment variables, const struct launcher *launcher,
                             struct record *record)
{
    SCOPED(text) id = {0};
    for (size_t i = 0; i < COUNT_OF(launcher->id_parts); i++) {
        const char *part = environment_get(variables, launcher->id_parts[i]);
        if (part)
            text_printf(&id, "%s%s", id.length ? "." : "", part);
    }
    bool usable = id.length > 0 && id.length <= LAUNCH_ID_MAX;
    return usable ? record_keep(record, "%s", id.data) : NULL;
}

void launcher_describe(environment variables, struct record *record)
{
    EACH_IN (launcher, LAUNCHERS) {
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
    static const char OPTION[] = "\0--control-port";
    const char *option = memmem(cmdline, length, OPTION, sizeof OPTION);
    const char *port = option ? option + sizeof OPTION : "";
    return *port && strlen(port) <= LAUNCH_ID_MAX ? port : NULL;
}
