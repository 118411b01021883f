#include "peakmem/env/outside.h"
#include "peakmem/env/scheduler.h"

#include "check.h"

enum { WORDS_MAX = 24 };

#define IN_STEP "SLURM_JOB_ID=9;SLURM_STEP_ID=1;SLURM_PROCID=0;SLURM_STEP_NUM_TASKS=2;"
#define STALE "SLURM_NODEID=0;SLURM_GTIDS=0;SLURM_STEP_TASKS_PER_NODE=2;"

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

static int mebibytes(int64_t bytes)
{
    return (int)(known(bytes) ? bytes / MIB : UNKNOWN);
}

/* Scheduler, job, array, task, CPUs and limit in MiB; -1 for unknown. */
static const char *job_of(const char *variables)
{
    const struct record *record = described(variables);
    return format("%s %s %s %d %d %d", or_null(record->scheduler), or_null(record->job_id),
                  or_null(record->array_job_id), (int)record->array_task_id, (int)record->cpus,
                  mebibytes(record->limit_bytes));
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
        {"PBS_JOBID=12.head;NCPUS=2;PBS_NODEFILE=ranks", "pbs 12.head null -1 6 -1"},
        {"LSB_JOBID=4;LSB_DJOB_NUMPROC=4;LSB_CG_MEMLIMIT=0x40000000;"
         "LSB_EFFECTIVE_RSRCREQ=rusage[mem=1024.00/task]",
         "lsf 4 null -1 4 4096"},
        {"KUBERNETES_SERVICE_HOST=api", "kubernetes null null -1 -1 -1"},
    };
    write_file("hosts", "other 24 all.q@other UNDEFINED\nhere.example 8 all.q@here UNDEFINED\n");
    write_file("ranks", "here\nhere\nhere\nother\n");
    write_file("machine", "MemoryUsage = 1\r\nTotalCpus = 64\r\ncpus=4\r\nMemory = 2048\r\n");
    write_file("job", "RequestMemory = ifthenelse(a, b, c)\nClusterId = 31\nProcId = 2\n");
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(job_of(CASES[i][0]), CASES[i][1]);
}

TEST(the_select_of_a_script_is_what_qsub_would_read)
{
    static const char *const CASES[][2] = {
        {"#!/bin/sh\r\n\r\n#PBS -lselect=2:ngpus=1\r\n", "2:ngpus=1"},
        {"#PBS -l select=1\n#PBS -l walltime=9,select=\"3:mem=1gb\",place=free", "3:mem=1gb"},
        {"##PBS -l select=1\n#PBS -q a # select=2\nwork\n#PBS -l select=3\n", ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct text select = {0};
        pbs_select_in(CASES[i][0], &select);
        assert_string_equal(text_string(&select), CASES[i][1]);
        text_free(&select);
    }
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
    static const char *const CASES[][2] = {
        {IN_STEP, "0 2 9.1"},
        {"SLURM_JOB_ID=9;SLURM_PROCID=0", "-1 -1 null"},
        {"SLURM_JOB_ID=9;SLURM_PROCID=0;SLURM_STEP_ID=-5", "-1 -1 null"},
        {"SLURM_JOB_ID=9;SLURM_PROCID=0;SLURM_STEP_ID=4294967291", "-1 -1 null"},
        {IN_STEP STALE, "-1 -1 null"},
        {IN_STEP STALE "PMIX_RANK=1;PMIX_NAMESPACE=slurm.pmix.8.1", "-1 -1 null"},
        {IN_STEP STALE "PMI_RANK=1;PMI_SIZE=2", "-1 -1 null"},
        {IN_STEP STALE "PMI_RANK=1;PMI_SIZE=2;MPI_LOCALRANKID=1", "1 2 null"},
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
        {"mpiexec;./model", "PBS_NODEFILE=one;PATH=/opt/cray/pals/1.4/bin:/bin", "mpiexec"},
        {"/opt/parastation/bin/mpiexec;./model", "", "mpiexec"},
        {"/opt/mpich/bin/mpiexec;./model", "PALS_PMI=pmix", "null"},
        {"flux;run;-n4;./model", "", "flux run"},
        {"flux;start;./script", "", "null"},
        {"pbsdsh;--;./model", "", "pbsdsh"},
        {"timeout -s INT 9 blaunch ./model", "", "blaunch"},
        {"qrsh;-inherit;there;./model", "", "qrsh"},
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

TEST(a_step_is_kept_apart_from_its_job)
{
#define ONE_OF_FOUR "SLURM_JOB_ID=9;SLURM_STEP_ID=3;SLURM_NTASKS=1;SLURM_CPUS_ON_NODE=1;"
#define UNTHREADED "SLURM_JOB_ID=9;SLURM_MEM_PER_CPU=100;SLURM_CPUS_PER_TASK=4;"
    /* The step; its CPUs and MiB; the job's CPUs, MiB and tasks. */
    static const char *const CASES[][2] = {
        {ONE_OF_FOUR "SLURM_JOB_CPUS_PER_NODE=4;SLURM_MEM_PER_CPU=100", "3 1 100 4 400 -1"},
        {ONE_OF_FOUR "SLURM_JOB_CPUS_PER_NODE=4(x2);SLURM_MEM_PER_NODE=900", "3 1 900 4 900 -1"},
        {ONE_OF_FOUR "SLURM_JOB_CPUS_PER_NODE=72(x2),36;SLURM_MEM_PER_CPU=10;SLURM_NODEID=0;"
                     "SLURM_JOB_NODELIST=n[09-11];SLURMD_NODENAME=n11",
         "3 1 10 36 360 -1"},
        {ONE_OF_FOUR "SLURM_JOB_CPUS_PER_NODE=72,36;SLURM_MEM_PER_CPU=10", "3 1 10 -1 -1 -1"},
        {ONE_OF_FOUR "SLURM_JOB_CPUS_PER_NODE=1", "3 1 -1 1 -1 1"},
        {IN_STEP STALE "SLURM_CPUS_ON_NODE=2;SLURM_JOB_NUM_NODES=1", "null 2 -1 2 -1 1"},
        {UNTHREADED "SLURM_CPUS_ON_NODE=8", "null 8 800 8 800 -1"},
        {UNTHREADED "SLURM_CPUS_ON_NODE=8;SLURM_HINT=nomultithread", "null 4 400 4 400 -1"},
        {UNTHREADED "SLURM_CPUS_ON_NODE=8;SLURM_THREADS_PER_CORE=1;SLURM_NTASKS=2",
         "null 8 800 8 800 2"},
        {UNTHREADED "SLURM_CPUS_ON_NODE=16;SLURM_THREADS_PER_CORE=1;SLURM_NTASKS=4;"
                    "SLURM_TASKS_PER_NODE=2(x2)",
         "null 8 800 8 800 4"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct record *record = described(CASES[i][0]);
        assert_string_equal(format("%s %d %d %d %d %d", or_null(record->step_id), (int)record->cpus,
                                   mebibytes(record->limit_bytes), (int)record->job_cpus,
                                   mebibytes(record->job_limit_bytes), (int)record->job_tasks),
                            CASES[i][1]);
    }
}

TEST(inherited_step_variables_make_no_rank)
{
    static const struct {
        const char *variables;
        const char *cgroups;
        enum slurm_role role;
        bool is_terminal_shell;
    } CASES[] = {
        {IN_STEP, "0::/slurmstepd.scope/job_9/step_1/user/task_0\n", SLURM_TASK},
        {IN_STEP, "0::/slurmstepd.scope/job_9/step_batch/user/task_0\n", SLURM_NO_STEP},
        {IN_STEP, "4:memory:/slurm/uid_1/job_9/step_interactive\n", SLURM_NO_STEP},
        {IN_STEP STALE, "0::/\n", SLURM_NO_STEP},
        {IN_STEP "SLURM_PTY_PORT=4000", "", SLURM_TASK, false},
        {IN_STEP "SLURM_PTY_PORT=4000", "", SLURM_SHELL, true},
        {"SLURM_STEP_ID=4294967290;SLURM_PTY_PORT=4000", "", SLURM_NO_STEP, true},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *variables[WORDS_MAX];
        split(CASES[i].variables, variables);
        assert_int_equal(slurm_role_from(variables, CASES[i].cgroups, CASES[i].is_terminal_shell),
                         CASES[i].role);
    }
}

TEST(the_cgroup_tells_a_jobs_own_request_from_its_parents)
{
    static const char BOTH[] =
        "SLURM_JOB_ID=9;SLURM_CPUS_ON_NODE=2;SLURM_MEM_PER_NODE=400;SLURM_MEM_PER_CPU=70";
    static const int64_t CASES[][2] = {{UNKNOWN, 140}, {140 * MIB, 140}, {420 * MIB, 400}};
    char *variables[WORDS_MAX];
    split(BOTH, variables);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct record *record = described(BOTH);
        slurm_job_settle_memory(variables, CASES[i][0], record);
        assert_int_equal(record->limit_bytes / MIB, CASES[i][1]);
        assert_int_equal(record->limit_per_cpu, CASES[i][1] == 140);
    }
}

TEST(each_scheduler_tells_who_runs_where_and_for_how_long)
{
    /* User, account, partition, nodes, start and time limit. */
    static const char *const CASES[][2] = {
        {"LOGNAME=ann", "ann null null -1 -1 -1"},
        {"USER=root;SLURM_JOB_ID=9;SLURM_JOB_USER=ann;SLURM_JOB_ACCOUNT=lab;SLURM_JOB_NUM_NODES=3;"
         "SLURM_JOB_PARTITION=long;SLURM_JOB_START_TIME=4000000000;SLURM_JOB_END_TIME=4000000600",
         "ann lab long 3 4000000000 600"},
        {"SLURM_JOB_ID=9;SLURM_JOB_START_TIME=1000;SLURM_JOB_END_TIME=31537000",
         "null null null -1 1000 -1"},
        {"SLURM_JOB_ID=9;SLURM_JOB_END_TIME=1000", "null null null -1 -1 -1"},
        {"PBS_JOBID=1;PBS_O_LOGNAME=ann;PBS_ACCOUNT=lab;PBS_QUEUE=q;PBS_NODEFILE=ranks",
         "ann lab q 2 -1 -1"},
        {"PBS_JOBID=1;PBS_VERSION=6;PBS_NUM_NODES=4;PBS_WALLTIME=60", "null null null 4 -1 60"},
        {"LSB_JOBID=4;LSB_PROJECT_NAME=lab;LSB_QUEUE=q;LSB_MCPU_HOSTS=a 6 here 3 ",
         "null lab q 2 -1 -1"},
        {"JOB_ID=5;SGE_JOB_SPOOL_DIR=/s;SGE_ACCOUNT=lab;QUEUE=all.q;NHOSTS=1",
         "null lab all.q 1 -1 -1"},
        {"_CONDOR_JOB_AD=job", "ann lab null -1 1700 -1"},
    };
    write_file("ranks", "here\nhere\nother\n");
    write_file("job", "Owner = \"ann\"\nAcctGroupUser = \"x\"\nAcctGroup = \"lab\"\n"
                      "JobCurrentStartDate = 1700\n");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct record *record = described(CASES[i][0]);
        assert_string_equal(format("%s %s %s %d %.0f %d", or_null(record->user),
                                   or_null(record->account), or_null(record->partition),
                                   (int)record->nodes, record->job_start,
                                   (int)record->time_limit_s),
                            CASES[i][1]);
    }
}

TEST(a_node_is_found_in_slurms_lists)
{
    static const char *const NAMES[] = {"a08", "a09", "a10", "a20", "b7", "ab1", "ab2"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        assert_int_equal(hosts_position_of("a[08-10,20],b7,ab[1-2]", NAMES[i]), i);
    assert_int_equal(hosts_position_of("a[1-2]-ib,b[7,09-10]-ib", "b09-ib"), 3);
    assert_int_equal(hosts_position_of("a[08-10]", "a8"), UNKNOWN);
    assert_int_equal(hosts_position_of("a[08-10", "a11"), UNKNOWN);
    assert_int_equal(hosts_position_of("r[1-2]n[1-2],b", "b"), UNKNOWN);
    assert_int_equal(hosts_count_at("72(x2),36", 1), 72);
    assert_int_equal(hosts_count_at("72(x2),36", 3), UNKNOWN);
}

RUN_TESTS(T(each_scheduler_describes_its_job), T(nonsense_costs_one_field),
          T(the_select_of_a_script_is_what_qsub_would_read), T(a_step_is_kept_apart_from_its_job),
          T(inherited_step_variables_make_no_rank),
          T(the_cgroup_tells_a_jobs_own_request_from_its_parents),
          T(each_scheduler_tells_who_runs_where_and_for_how_long),
          T(a_node_is_found_in_slurms_lists),
          T(each_launcher_gives_rank_size_and_launch_from_one_family),
          T(work_that_runs_elsewhere_is_recognised), T(the_program_is_named_in_a_shell_line_too))
