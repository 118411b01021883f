#include "check.h"

#include "peakmem/site/launcher.h"
#include "peakmem/site/outside.h"
#include "peakmem/site/scheduler.h"

enum { WORDS_MAX = 24 };

/* Splits at semicolons. */
static size_t split(const char *list, char **words)
{
    size_t count = 0;
    for (const char *at = list; *at; at += *at == ';') {
        words[count++] = (char *)format("%.*s", (int)strcspn(at, ";"), at);
        at += strcspn(at, ";");
    }
    words[count] = NULL;
    return count;
}

static struct record *described(const char *variables)
{
    static struct record record;
    char *words[WORDS_MAX];
    split(variables, words);
    record_init(&record);
    record.host = "here.example";
    scheduler_describe(words, &record);
    launcher_describe(words, &record);
    return &record;
}

static const char *or_null(const char *string)
{
    return string ? string : "null";
}

/* Scheduler, job, array, task, CPUs and limit in MiB; -1 for unknown. */
static const char *job_of(const char *variables)
{
    const struct record *record = described(variables);
    return format("%s %s %s %d %d %d", or_null(record->scheduler), or_null(record->job_id),
                  or_null(record->array_job_id), (int)record->array_task_id, (int)record->cpus,
                  (int)(known(record->limit_bytes) ? record->limit_bytes / MIB : -1));
}

TEST(each_scheduler_describes_its_job)
{
    static const char *const CASES[][2] = {
        {"JOB_ID=5;PBS_VERSION=1", "null null null -1 -1 -1"},
        {"PBS_JOBID=9;SLURM_JOB_ID=9;SLURM_CPUS_ON_NODE=4;SLURM_MEM_PER_NODE=16384",
         "slurm 9 null -1 4 16384"},
        {"SLURM_JOB_ID=9;SLURM_ARRAY_JOB_ID=7;SLURM_ARRAY_TASK_ID=0;SLURM_CPUS_PER_TASK=2;"
         "SLURM_MEM_PER_CPU=500",
         "slurm 9 7 0 2 1000"},
        {"SLURM_JOB_ID=9;SLURM_MEM_PER_GPU=900;SLURM_GPUS_ON_NODE=2", "slurm 9 null -1 -1 1800"},
        {"PBS_JOBID=12[3].head;PBS_ARRAY_INDEX=3;NCPUS=8", "pbs 12[3].head 12 3 8 -1"},
        {"PBS_JOBID=12-3.head;PBS_ARRAYID=3;PBS_NUM_PPN=6", "torque 12-3.head 12 3 6 -1"},
        {"LSB_JOBID=4;LSB_JOBINDEX=0;LSB_DJOB_NUMPROC=2;LSB_CG_MEMLIMIT=0x40000000",
         "lsf 4 null -1 2 1024"},
        {"LSB_JOBID=4;LSB_DJOB_NUMPROC=9;LSB_MCPU_HOSTS=a 6 here 3;"
         "LSB_EFFECTIVE_RSRCREQ=select[mem>9] rusage[ngpus_mem=1:mem=400.00/task]",
         "lsf 4 null -1 3 1200"},
        {"JOB_ID=5;SGE_JOB_SPOOL_DIR=/s;SGE_TASK_ID=undefined;NSLOTS=2;SGE_HGR_m_mem_free=1.500G",
         "sge 5 null -1 2 3072"},
        {"JOB_ID=5;SGE_JOB_SPOOL_DIR=/s;NSLOTS=32;NHOSTS=2;PE_HOSTFILE=hosts",
         "sge 5 null -1 8 -1"},
        {"JOB_ID=5;SGE_JOB_SPOOL_DIR=/s;NSLOTS=32;NHOSTS=2", "sge 5 null -1 -1 -1"},
        {"BATCH_SYSTEM=HTCondor;_CONDOR_JOB_AD=job;_CONDOR_MACHINE_AD=machine",
         "htcondor 31.2 null -1 4 2048"},
        {"KUBERNETES_SERVICE_HOST=api", "kubernetes null null -1 -1 -1"},
    };
    write_file("hosts", "other 24 all.q@other UNDEFINED\nhere.example 8 all.q@here UNDEFINED\n");
    write_file("machine", "MemoryUsage = 1\r\nTotalCpus = 64\r\ncpus=4\r\nMemory = 2048\r\n");
    write_file("job", "RequestMemory = ifthenelse(a, b, c)\nClusterId = 31\nProcId = 2\n");
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(job_of(CASES[i][0]), CASES[i][1]);
}

TEST(nonsense_costs_one_field)
{
    static const char *const VALUES[] = {"", "lots", "-4", "0", "4x", "99999999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        assert_string_equal(
            job_of(format("SLURM_JOB_ID=9;SLURM_CPUS_ON_NODE=2;SLURM_MEM_PER_NODE=%s", VALUES[i])),
            "slurm 9 null -1 2 -1");
        assert_string_equal(
            job_of(format("SLURM_JOB_ID=9;SLURM_CPUS_ON_NODE=%s;SLURM_MEM_PER_NODE=5", VALUES[i])),
            "slurm 9 null -1 -1 5");
    }
    assert_string_equal(job_of("SLURM_JOB_ID=1/../x;SLURM_CPUS_ON_NODE=2"),
                        "slurm null null -1 2 -1");
}

TEST(each_launcher_gives_rank_size_and_launch_from_one_family)
{
#define IN_STEP "SLURM_JOB_ID=9;SLURM_STEP_ID=1;SLURM_PROCID=0;SLURM_STEP_NUM_TASKS=2;"
    static const char *const CASES[][2] = {
        {IN_STEP, "0 2 9.1"},
        {"SLURM_JOB_ID=9;SLURM_PROCID=0", "-1 -1 null"},
        {"SLURM_JOB_ID=9;SLURM_PROCID=0;SLURM_STEP_ID=-5", "-1 -1 null"},
        {"SLURM_JOB_ID=9;SLURM_PROCID=0;SLURM_STEP_ID=4294967291", "-1 -1 null"},
        {IN_STEP "SLURM_PTY_PORT=4000", "-1 -1 null"},
        {IN_STEP "OMPI_COMM_WORLD_RANK=5;OMPI_COMM_WORLD_SIZE=8;PMIX_RANK=5;PMIX_NAMESPACE=n",
         "5 8 n"},
        {IN_STEP "PMI_RANK=3;PMI_SIZE=8;MPI_LOCALRANKID=1;FLUX_JOB_ID=f", "3 8 null"},
        {"PMI_RANK=3;PMI_SIZE=8;I_MPI_HYDRA_UUID=u", "3 8 u"},
        {"PMI_ID=3;PMI_PORT=h:1", "3 -1 h:1"},
        {"MV2_COMM_WORLD_RANK=1;MV2_COMM_WORLD_SIZE=4;PMI_ID=1;MPISPAWN_MPIRUN_ID=77", "1 4 77"},
        {"PALS_RANKID=6;PALS_APID=a", "6 -1 a"},
        {IN_STEP "PMIX_RANK=7;PMIX_NAMESPACE=n", "7 -1 n"},
        {IN_STEP "PMIX_RANK=1;PMIX_NAMESPACE=n;SLURM_PMIX_MAPPING_SERV=v", "1 2 n"},
        {"FLUX_TASK_RANK=2;FLUX_JOB_SIZE=4;FLUX_JOB_ID=ƒ2A", "2 4 ƒ2A"},
        {"RANK=1;WORLD_SIZE=2;LOCAL_RANK=1;TORCHELASTIC_RUN_ID=none;MASTER_PORT=29500",
         "1 2 none.29500"},
        {"RANK=1", "-1 -1 null"},
        {"PMI_RANK=9;PMI_SIZE=4", "9 -1 null"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct record *record = described(CASES[i][0]);
        assert_string_equal(
            format("%d %d %s", (int)record->rank, (int)record->ranks, or_null(record->launch_id)),
            CASES[i][1]);
    }
    static const char PROXY[] = "hydra_pmi_proxy\0--control-port\0head:4242\0--rmk";
    assert_string_equal(hydra_control_port(PROXY, sizeof PROXY), "head:4242");
}

static struct record *with_command(const char *command)
{
    static char *words[WORDS_MAX];
    struct record *record = described("");
    record->command = (struct word_list){split(command, words), (const char *const *)words};
    return record;
}

TEST(work_that_runs_elsewhere_is_recognised)
{
    static const char *const CASES[][3] = {
        {"/usr/bin/srun;./model", "", "srun"},
        {"env;A=1;timeout;10;ssh;node;model", "", "ssh"},
        {"docker;run;image", "", "docker"},
        {"docker;ps", "", "null"},
        {"A=1 sbatch job.sh", "", "sbatch"},
        {"ssh node cat data | ./model", "", "null"},
        {"./model;srun", "", "null"},
        {"mpiexec;-n;4;./model;-f;two", "", "null"},
        {"mpiexec;-n;4;./model", "SLURM_JOB_NUM_NODES=2", "mpiexec"},
        {"mpirun.openmpi;--mca;btl;tcp;--host=here:2,there;./model", "", "mpirun"},
        {"mpiexec;-H;localhost:2,here;./model", "SLURM_JOB_NUM_NODES=2", "null"},
        {"mpiexec -f two ./model", "", "mpiexec"},
        {"mpiexec;./model", "PBS_NODEFILE=one", "null"},
    };
    write_file("one", "# nodes, all\r\nhere.example\r\n\r\nhere\r\n");
    write_file("two", "here slots=2\nthere slots=2\n");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *variables[WORDS_MAX];
        split(CASES[i][1], variables);
        assert_string_equal(or_null(outside_command(variables, with_command(CASES[i][0]))),
                            CASES[i][2]);
    }
}

TEST(the_program_is_named_in_a_shell_line_too)
{
    static const char *const CASES[][2] = {{"/my dir/model;-x", "model"},
                                           {"cd run && N=4 ./bin/model | sort", "model"},
                                           {"(sort|xz)", "sort"},
                                           {"A=1", "A=1"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(record_program(with_command(CASES[i][0])).text, CASES[i][1]);
}

RUN_TESTS(T(each_scheduler_describes_its_job), T(nonsense_costs_one_field),
          T(each_launcher_gives_rank_size_and_launch_from_one_family),
          T(work_that_runs_elsewhere_is_recognised), T(the_program_is_named_in_a_shell_line_too))
