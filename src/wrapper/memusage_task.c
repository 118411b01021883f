#include "peakmem/wrapper/memusage_task.h"

int64_t memusage_task(environment variables)
{
    static const char *const NAMES[] = {"MPI_RANK",
                                        "MP_CHILD",
                                        "PMI_RANK",
                                        "PMIX_RANK",
                                        "OMPI_COMM_WORLD_RANK",
                                        "MV2_COMM_WORLD_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (known(environment_count(variables, NAMES[i], 0)))
            return environment_count(variables, NAMES[i], 0);
    return 0;
}
