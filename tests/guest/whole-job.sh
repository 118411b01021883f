# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# Whole Slurm jobs: the last request is pasted, and the job run again. Sourced by `inside`.

# shellcheck source=tests/guest/slurm-helpers
. "$here/slurm-helpers"
"$here/slurm-up" || exit 1

one_line='/usr/bin/env -S peakmem bash'
requests_in() { grep -c '^ *request ' "$1"; }

# again_holds NAME FILE: of the job that was given the last request in FILE, and wrote NAME-again.
again_holds() {
    evidence=$1-again.log
    check "$1: with the pasted lines it completes" ended_as COMPLETED "${job_of[$1-again]}"
    evidence=$1-again.$2
    check "$1: and is not advised more" offers "$evidence" 1 "$(offered_mib "$1.$2")"
}

in_turn='set -e; workload file /dev/shm/staged.$$ 40
    peakmem workload take 140 hold 300; rm /dev/shm/staged.$$; peakmem workload take 30 hold 300'

# Each step is held to its own CPU's share, so the mean of the four would kill the first.
steps='for size in 120 30 30 30; do
        srun -n1 --exact peakmem together $PWD/$SLURM_JOB_ID 4 take $size & steps+=($!)
    done; for step in ${steps[@]}; do wait $step || exit; done'

script='set -e; peakmem together $PWD/$SLURM_JOB_ID 2 take 80 & together $PWD/$SLURM_JOB_ID 2 take 80
    wait $!; peakmem workload take 30'

java="peakmem java -cp $build/tests Hold"

# interactive NAME OPTIONS: two ranks started from salloc's shell, which has a terminal.
interactive() {
    printf '#!/bin/bash\n%s\n' 'env | grep ^SLURM_PTY_PORT &&
        srun -n2 peakmem together $PWD/$SLURM_JOB_ID 2 take 70' >"$1.sh"
    chmod +x "$1.sh"
    "${as_tester[@]}" PEAKMEM_RECORD="$1" script -qec "SHELL=./$1.sh salloc -n2 $2" /dev/null >"$1.log" 2>&1
    job_of[$1]=$(grep -Po 'Granted job allocation \K[0-9]+' "$1.log")
    eventually has_ended "${job_of[$1]}"
}

run_job in-turn '#SBATCH --mem=900M' "$in_turn"
run_job steps '#SBATCH -n 4 --mem-per-cpu=400M' "$steps"
run_job script '#SBATCH --mem=900M' "$script" "$one_line"
run_job java '#SBATCH --mem=900M' "$java"
interactive salloc --mem=900M

evidence=in-turn.log
check "in-turn: the last request covers the first command and what was staged" offers in-turn.log 210 260
evidence=steps.log
check "steps: the request per CPU covers the largest step" offers steps.log 140 180
check "steps: so does that of each smaller one" test "$(grep -Ec -- '--mem-per-cpu=1[4-7].M' steps.log)" = 4
check "steps: the whole job's use is not set against one step's limit" holds <(jq -s . steps/*.json) '
    length == 4 and all(.[]; .limit_bytes == 400 * MiB and .job_limit_bytes == 1600 * MiB and .cpus == 1)'
summarise steps
check "steps: peakmem-report agrees" offers steps.txt 140 180
evidence=script.log
check "script: one line gives one request" test "$(requests_in script.log)" = 1
check "script: for the commands that ran at once" offers script.log 190 240
summarise script
check "script: peakmem-report does not count the inner commands twice" offers script.txt 190 240
summarise salloc
check "salloc: its ranks are recognised, and add up" holds salloc.json '.groups[0].runs |
    length == 1 and .[0].found_ranks == 2 and .[0].peak_bytes > 140 * MiB'
evidence=java.log
heap=$(grep -Eo -- '-Xm[xsn][0-9]+m' java.log | xargs)
check "java: a heap size goes with the request" test -n "$heap"

run_job in-turn-again "$(directives_in in-turn.log)" "$in_turn"
run_job steps-again $'#SBATCH -n 4\n'"$(directives_in steps.log)" "$steps"
run_job script-again "$(directives_in script.log)" "$script" "$one_line"
run_job java-again "$(directives_in java.log)" "${java/java/java $heap}"
interactive salloc-again "$(directives_in salloc.txt | sed 's/#SBATCH//; s/ #.*//' | xargs)"
summarise salloc-again

for name in in-turn steps script java; do again_holds $name log; done
again_holds salloc txt

# On v2, Java 17 does not see a limit that is set above its own cgroup, as Slurm's is.
if ! is_v2; then
    run_job default-heap "$(directives_in java.log)" "$java"
    check "java: without that heap size it would have failed" says default-heap.log OutOfMemoryError
fi

endless='peakmem workload take 30; workload take 120 hold 1000 say ready hold 600000; true'
submit timed-out '#SBATCH --mem=400M --time=10' "$endless" "$one_line"
submit cancelled '#SBATCH --mem=400M --time=10' "$endless" "$one_line"
eventually has_started timed-out
use_up_time "${job_of[timed-out]}"
eventually has_started cancelled
scancel "${job_of[cancelled]}"
eventually all_have_ended
for name in timed-out cancelled; do
    evidence=$name.log
    check "$name: one line still gives one request" test "$(requests_in $name.log)" = 1
    check "$name: that covers what it held" offers $name.log 140 400
done
evidence=timed-out.log
check "timed-out: and the time limit is named" says timed-out.log "reached its time limit"
