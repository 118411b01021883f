# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# Single commands under Slurm's limits. Sourced by `inside`, which has the helpers.

# shellcheck source=tests/guest/slurm-helpers
. "$here/slurm-helpers"
"$here/slurm-up" || exit 1

# starve NAME MEBIBYTES SCRIPT [OPTIONS]: only the workload may be killed. A job whose script is killed
# too is cut_short's case.
starve() {
    run_job "$1" "#SBATCH --mem=$2M ${4-}" "${3//peakmem /spared peakmem choom -n 0 }" '/usr/local/bin/spared bash'
}

# closes_the_loop NAME SCRIPT
closes_the_loop() {
    local name=$1 script=$2 again
    run_job "$name-1" '#SBATCH --mem=900M' "$script"
    submit "$name-2" "$(directives_in "$name-1.log")" "$script"
    again=$job

    # Mapped files can be dropped, so only a limit below the rest is fatal.
    local starved
    starved=$(mebibytes "$name-1" '(.peak_bytes - .file_bytes + .other_bytes) * 0.8')
    starve "$name-3" "$starved" "$script"
    check "$name: with 80% it is killed, and we say why" says "$name-3.log" "killed for memory"
    check "$name: and offer twice as much" offers "$name-3.log" $((2 * starved)) $((2 * starved))

    eventually has_ended "$again"
    evidence=$name-2.log
    check "$name: with the pasted lines it completes" ended_as COMPLETED "$again"
    check "$name: and the advice does not rise" holds "$name"-2/*.json "
        .limit_bytes == $(field "$name-1" .request_bytes) and .request_bytes <= .limit_bytes and
        .request_basis == \"measured\""
    echo "     $name: peak $(mebibytes "$name-1" .peak_bytes) MiB" \
        "(files $(mebibytes "$name-1" .file_bytes), rest of job $(mebibytes "$name-1" .other_bytes))," \
        "request $(field "$name-1" .request), then $(field "$name-2" .request);" \
        "at ${starved}M $(field "$name-3" '"\(.killed_for), guess \(.request)"')"
}

closes_the_loop single 'peakmem workload take 160 hold 300'
closes_the_loop workers 'peakmem workload take 40 fork 3 [ take 50 hold 2000 ] wait'
closes_the_loop file-io 'peakmem workload take 130 file io.$$ 400; s=$?; rm io.$$; exit $s'
closes_the_loop mapped 'workload file map.$$ 200; sync
    peakmem workload take 120 map map.$$ hold 300; s=$?; rm map.$$; exit $s'
closes_the_loop staged 'workload file /dev/shm/staged.$$ 100
    peakmem workload take 90 hold 300; s=$?; rm /dev/shm/staged.$$; exit $s'
rm -f /dev/shm/staged.*
evidence=mapped-1.log
check "mapped files get a note with the smaller request" says mapped-1.log "would do without them"
evidence=staged-1.log
check "what the script staged is the rest of the job" holds staged-1/*.json '
    .other_bytes > 100 * MiB and .other_bytes < 115 * MiB and .peak_bytes < 95 * MiB'

run_job small-map '#SBATCH --mem=200M' 'workload file map.$$ 400; sync
    peakmem workload take 60 map map.$$ hold 300; rm map.$$'
check "a mapped file larger than the limit does not raise the request" holds small-map/*.json '
    .exit_code == 0 and .request_bytes <= 200 * MiB'

run_job two $'#SBATCH --mem-per-cpu=200M\n#SBATCH -c 2' 'workload take 250
    peakmem workload take 120 hold 300'
check "the second command does not inherit the first one's peak" holds two/*.json '
    .ceiling_bytes < 126 * MiB and .other_bytes < 15 * MiB and .cgroup_peak_bytes > 250 * MiB and
    .rank == null and .limit_bytes == 400 * MiB and .cpus == 2'
check "but the request covers it" offers two.log 144 170
run_job bare '#SBATCH --mem=900M' 'workload take 400; peakmem workload take 60 hold 300'
check "a larger command that ran bare is counted from the job's cgroup" offers bare.log 460 530
run_job two-again "$(directives_in two.log)"$'\n#SBATCH -c 2' 'peakmem workload take 120'
check "a job that asked per CPU is answered per CPU, and that is accepted" holds two-again/*.json '
    .exit_code == 0 and .limit_per_cpu and (.directive | test("mem-per-cpu"))'

has_figure() { grep -Eq 'peak +[6-9][0-9]\.[0-9] MiB' "$1.log"; }

# left_a_figure NAME HOW
left_a_figure() {
    evidence=$1.log
    check "$2: the log holds a figure" has_figure "$1"
    check "$2: the record is whole" holds "$1"/*.json '.peak_bytes > 60 * MiB'
}

# begin NAME LINE
begin() {
    submit "$1" $'#SBATCH --mem=200M\n#SBATCH --time=10' "echo \$\$ >$1.pid; $2; true"
    eventually has_started "$1"
    # Slurm kills srun a few milliseconds after the script, so it may never pass on a word.
    [[ $1 != *-srun ]] || kill -STOP "$(pgrep -P "$(<"$1.pid")")"
}

# cut_short NAME LINE HOW
cut_short() {
    begin "$1" "$2"
    scancel "$job"
    eventually has_ended "$job"
    left_a_figure "$1" "$3"
}

endless='take 60 hold 1000 say ready hold 600000'
# Together, since Slurm looks at time limits only twice a minute.
begin limit-plain "peakmem workload $endless"
begin limit-srun "srun peakmem workload $endless"
for name in limit-plain limit-srun; do use_up_time "${job_of[$name]}"; done
eventually all_have_ended
left_a_figure limit-plain "time limit on a plain line"
left_a_figure limit-srun "time limit under srun"
cut_short cancel-plain "peakmem workload $endless" "scancel on a plain line"
check "and it is marked incomplete" says cancel-plain.log "(incomplete)"
cut_short cancel-nested "bash -c 'peakmem workload $endless; true'" "scancel in a script's script"
cut_short cancel-srun "srun peakmem workload $endless" "scancel under srun"
cut_short cancel-deaf "srun peakmem workload ignore 15 $endless" "SIGTERM ignored under srun"

starve oom-plain 90 'peakmem workload take 200'
left_a_figure oom-plain "OOM on a plain line"
starve oom-srun 90 'srun peakmem workload take 200'
left_a_figure oom-srun "OOM under srun"
check "and the verdict is there" holds oom-srun/*.json '.killed_for == "oom" and .request == "180M"'

run_job outer '#SBATCH --mem=400M' 'peakmem srun workload take 150 hold 3000'
check "around srun the request comes from the job's cgroup" offers outer.log 170 210
check "and the note has the right line" says outer.log "srun peakmem ./model"

ranks='srun peakmem sh -c "exec workload take \$((SLURM_PROCID ? 50 : 150)) hold 4000"'
run_job ranks $'#SBATCH --mem=600M\n#SBATCH -n 2' "$ranks"
check "each of two ranks prints one line" test "$(grep -c '^peakmem: guest rank [01] of 2' ranks.log)" = 2
summarise ranks
check "and they add up on their node" holds ranks.json '.groups[0].runs |
    length == 1 and .[0].found_ranks == 2 and .[0].largest_rank == 0 and
    .[0].peak_bytes > 200 * MiB and .[0].peak_bytes < 210 * MiB and .[0].limit_bytes == 600 * MiB'
run_job ranks-again "$(directives_in ranks.txt)"$'\n#SBATCH -n 2' "$ranks"
check "the merged request is enough" ended_as COMPLETED "$job"

array='peakmem workload take $((SLURM_ARRAY_TASK_ID == 3 ? 200 : 60)) hold 200'
starve array 120 "$array" --array=1-4
summarise array
check "an array has a row for each task" test "$(grep -c "^${job}_[1-4] " array.txt)" = 4
check "and names the one killed for memory" says array.txt "array task 3 of job $job: killed for memory"
run_job array-again "$(directives_in array.txt)"$'\n#SBATCH --array=1-4' "$array"
check "with its request every task completes" \
    test "$(field array-again .exit_code | tr -d '\n')" = 0000
