# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# What Slurm's own accounting knows of jobs that peakmem did not wrap. Sourced by `inside`.

# shellcheck source=tests/guest/slurm-helpers
. "$here/slurm-helpers"
"$here/slurm-up" --accounting || exit 1

# Slurm 22.05 on cgroup v2 counts transparent huge pages twice.
huge_pages=/sys/kernel/mm/transparent_hugepage/enabled
! is_v2 || echo never >$huge_pages

submit plain '#SBATCH --mem=900M' 'workload take 150 hold 8000'
submit array '#SBATCH --mem=400M --array=1-3' 'workload take $((SLURM_ARRAY_TASK_ID * 40)) hold 8000'
submit tasks '#SBATCH --mem-per-cpu=300M -n 3' 'srun workload take 60 hold 8000'
submit killed '#SBATCH --mem=100M' 'workload take 200'
eventually all_have_ended
# Slurm tells its database later: at first, a job or its steps may have no row at all.
is_accounted() {
    local rows each
    rows=$(sacct -a -n -P -o jobidraw,state)
    for each in "${job_of[@]}"; do grep -q "^$each.batch|" <<<"$rows" || return; done
    ! grep -Eq 'PENDING|RUNNING' <<<"$rows"
}
eventually is_accounted
echo always >$huge_pages

# from_sacct NAME
from_sacct() {
    summarise "$1" --job="${job_of[$1]}"
    sacct -j "${job_of[$1]}" -P -o jobid,state,maxrss,ntasks,reqmem,tresusageintot >>"$1.txt"
}

from_sacct plain
check "a plain job has its size, limit and owner" holds plain.json "
    .groups[0].runs | length == 1 and (.[0] | .source == \"sacct\" and .job_id == \"${job_of[plain]}\" and
    .peak_bytes > 148 * MiB and .peak_bytes < 170 * MiB and .limit_bytes == 900 * MiB and
    .user == \"tester\" and .exit_code == 0)"
from_sacct array
check "an array has a run for each task, and a request for the largest" holds array.json '
    (.groups | length) == 1 and (.groups[0] | .request_bytes > 135 * MiB and .request_bytes < 180 * MiB and
    ([.runs[] | [.array_task_id, (.peak_bytes / MiB / 40 | round)]] | sort) == [[1, 1], [2, 2], [3, 3]])'
from_sacct tasks
check "three tasks of a step add up" holds tasks.json '.groups[0].runs | length == 1 and
    (.[0] | .peak_bytes > 176 * MiB and .peak_bytes < 215 * MiB and .limit_bytes == 900 * MiB)'
from_sacct killed
check "a job killed for memory gets a guess of twice its limit" holds killed.json '.groups[0] |
    .runs[0].outcome == "oom" and .request == "200M" and .request_basis == "guess"'

submit plain-again "$(directives_in plain.txt)" 'workload take 150'
submit tasks-again $'#SBATCH -n 3\n'"$(directives_in tasks.txt)" 'srun together $PWD/$SLURM_JOB_ID 3 take 60'
eventually all_have_ended
for name in plain-again tasks-again; do
    evidence=$name.log
    check "${name%-*}: with the pasted lines it completes" ended_as COMPLETED "${job_of[$name]}"
done

# A job that runs until it is cancelled, and one that waits for it.
! is_v2 || echo never >$huge_pages
submit live '#SBATCH --mem=900M --time=60' 'workload take 150 say ready hold 3000000'
eventually has_started live
submit waiting "#SBATCH --mem=100M --dependency=afterok:$job" true
is_sampled() { from_sacct live && holds live.json '.groups[0].peak_bytes > 148 * MiB'; }
check "a running job has sstat's figure" eventually is_sampled
check "and is a lower bound that keeps its limit" holds live.json '.groups[0] | .peak_bytes < 170 * MiB and
    .runs[0].outcome == "running" and .request_basis == "lower_bound" and .request == "900M"'
check "and shows its time against its limit" says live.txt "of its 1:00:00"
sstat -a -j "${job_of[live]}" >sstat.in
summarise sstat sstat.in
check "sstat's own table is of a job that has not finished" holds sstat.json '.groups[0].runs[0] |
    .source == "sstat" and .is_lower_bound and .peak_bytes > 148 * MiB'
is_waiting() { from_sacct waiting; says waiting.txt "has not started"; }
check "a pending job is said not to have started" eventually is_waiting

SACCT_FORMAT=jobid SLURM_TIME_FORMAT=relative summarise mine --since=1d
check "--since lists my jobs, whatever my settings" holds mine.json '[.groups[].name] |
    contains(["plain.sh", "array.sh", "tasks.sh", "killed.sh", "live.sh"])'
scancel "${job_of[live]}" "${job_of[waiting]}"
echo always >$huge_pages

summarise killed-log killed.log
check "Slurm's own line marks a kill in a job's output" holds killed-log.json "
    .groups[0].runs[0] | .outcome == \"oom\" and .job_id == \"${job_of[killed]}\""
run_job wrapped '#SBATCH --mem=900M' $'peakmem workload take 150\npeakmem workload take 60'
summarise wrapped-log wrapped.log
check "a job's output gives the request that it printed" \
    test "$(offered_mib wrapped-log.txt)" = "$(grep -Po -m1 -- '--mem=\K[0-9]+' wrapped.log)"

# Where a job is given more CPUs than have memory, or asked for each GPU.
"$here/slurm-up" --threads-and-gpus --accounting AccountingStorageTRES=gres/gpu || exit 1
job_of=() # The job that never started has no step to wait for.
submit threads '#SBATCH --mem-per-cpu=300M -c 2 --hint=nomultithread' 'workload take 200 hold 8000'
submit gpus '#SBATCH --mem-per-gpu=400M --gpus=2' 'workload take 200 hold 8000'
eventually all_have_ended
eventually is_accounted
from_sacct threads
submit threads-again "#SBATCH -c 2 --hint=nomultithread $(grep -Po -- '--mem-per-cpu=\w+' threads.txt)" 'workload take 200'
from_sacct gpus
submit gpus-again "#SBATCH --gpus=2 $(grep -Po -- '--mem-per-gpu=\w+' gpus.txt)" 'workload take 200'
eventually all_have_ended
for name in threads gpus; do
    evidence=$name.txt
    check "$name: with the line in its own form it completes" ended_as COMPLETED "${job_of[$name-again]}"
done
