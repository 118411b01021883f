# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# peakmem under a real Grid Engine. Sourced by `inside`.

"$here/gridengine-up" >up.log 2>&1 || {
    cat up.log
    exit 1
}

# qsub_job NAME DIRECTIVES SCRIPT: returns the job's status, and sets $job. Its log is NAME.log, and
# its records are in NAME/.
qsub_job() {
    printf '#!/bin/bash\n%s\n%s\n' "$2" "$3" >"$1.sh"
    evidence=$1.log
    "${as_tester[@]}" qsub -terse -sync y -cwd -j y -o "$1.log" -v PEAKMEM_RECORD="$1" "$1.sh" >"$1.qsub" 2>&1
    local status=$?
    read -r job <"$1.qsub"
    job=${job%%.*}
    cat "$1.qsub" >>"$1.log"
    return $status
}

per_slot_mib() { lines_to_paste "$1" | grep -Po 'h_vmem=\K[0-9]+[MG]' | numfmt --from=iec --to-unit=1Mi; }
fails() { ! "$@"; }

# closes_the_loop NAME SLOTS SCRIPT
closes_the_loop() {
    local name=$1 slots=$2 script=$3 pasted first
    qsub_job "$name-1" "#$ -pe smp $slots -l h_vmem=900M" "$script"
    check "$name: the job, its slots and its limit are recognised" holds <(jq -s . "$name"-1/*.json) "
        all(.[]; .scheduler == \"sge\" and .job_id == \"$job\" and .array_task_id == null and
        .cpus == $slots and .limit_bytes == 900 * $slots * MiB) and length > 0"
    pasted="#$ -pe smp $slots"$'\n'$(lines_to_paste "$name-1.log") first=$(per_slot_mib "$name-1.log")
    check "$name: with the pasted lines it completes" qsub_job "$name-2" "$pasted" "$script"
    check "$name: and the advice does not rise" test "$(per_slot_mib "$name-2.log")" -le "$first"
    # The memory is held until Grid Engine has looked, however late that is.
    check "$name: with two thirds of it the job fails" \
        fails qsub_job "$name-3" "$pasted"$'\n'"#$ -l h_vmem=$((first * 2 / 3))M" "${script/hold 7000/hold 300000}"
}

# One process is refused what it asks beyond the limit, even if it only reserves it.
closes_the_loop reserved 1 'peakmem workload reserve 300 take 60 hold 1000 && peakmem workload take 30'
check "reserved: and its owner is pointed to h_vmem" says reserved-3.log "raise h_vmem"

# Several are added up every few seconds, and killed. The job's shell and peakmem are among them.
closes_the_loop workers 2 'peakmem workload fork 3 [ take 100 meet ] meet hold 7000 wait'
closes_the_loop small 1 'peakmem workload take 83 hold 7000'

array='peakmem workload take $((SGE_TASK_ID == 3 ? 200 : 60)) hold 1000'
qsub_job array '#$ -t 1-4 -l h_vmem=900M' "$array"
summarise array
check "an array is one group, with a run for each task" holds array.json "
    (.groups | length) == 1 and ([.groups[0].runs[].array_task_id] | sort) == [1, 2, 3, 4] and
    all(.groups[0].runs[]; .array_job_id == \"$job\")"
check "with its request every task completes" qsub_job array-again '#$ -t 1-4'$'\n'"$(lines_to_paste array.txt)" "$array"

# A job that peakmem did not wrap. The guest has Slurm's programs too, and SGE_ROOT tells which to ask.
bare='workload reserve 100 take 150 hold 7000'
qsub_job bare '#$ -l h_vmem=900M,h_rt=3600' "$bare"
is_accounted() { qacct -j "$job" >bare.qacct 2>&1; }
eventually is_accounted
SGE_ROOT=/var/lib/gridengine summarise bare --job="$job"
cat bare.qacct >>bare.txt
check "--job reads a finished job from qacct" holds bare.json '.groups[0].runs | length == 1 and (.[0] |
    .source == "qacct" and .outcome == "succeeded" and .peak_bytes > 148 * MiB and
    .peak_bytes < 170 * MiB and .limit_bytes == 900 * MiB)'
check "and with its request the job completes" qsub_job bare-again "$(lines_to_paste bare.txt)" "$bare"

# qsub also reads the directive that follows a command.
qsub_job update $'#$ -pe smp 2 -l h_rt=9000,s_rt=8940\nset -e\n#$ -l h_vmem=900M  # plenty' 'peakmem workload take 100'
evidence=update.diff
peakmem-report update --update=update.sh >update.diff 2>&1
check "--update lowers h_vmem where it stands" grep -qE '^\+#\$ -l h_vmem=[0-9]{2}M  # plenty' update.diff
check "and the script completes" "${as_tester[@]}" qsub -sync y -cwd -j y -o update.log update.sh
