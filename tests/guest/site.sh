# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# A site that measures every job, with two users. Sourced by `inside`.

# shellcheck source=tests/guest/slurm-helpers
. "$here/slurm-helpers"
records=$PWD/records program=/usr/local/libexec/peakmem/peakmem-site
"$here/slurm-up" || exit 1
sh "$here/../../src/site/install-site" "$build/peakmem-site" "" /usr/local "$records" yes >set-up.txt
install -m 755 "$build/tests/container.so" /run
{ grep ^optional set-up.txt && echo required /run/container.so; } >/etc/slurm/plugstack.conf

as_other=(setpriv --reuid=4001 --regid=4001 --clear-groups env HOME=/scratch)
job_of=()
# send USER NAME OPTIONS SCRIPT: a job that knows nothing of peakmem. OPTIONS may go on in more lines.
send() {
    local -n as_user=as_$1
    printf '#!/bin/bash\n#SBATCH -J %s -o %s.log %s\n%s\n' "$2" "$2" "$3" "$4" >"$2.sh"
    job_of[$2]=$("${as_user[@]}" sbatch --parsable "$2.sh" hunter2)
}
run() { send "$@" && eventually has_ended "${job_of[$2]}"; }
requests_in() { grep -c '^ *request ' "$1.log"; }
asks_for() {
    evidence=$1.log
    [[ $(requests_in "$1") == 1 ]] && (($(offered_mib "$1.log") >= $2 && $(offered_mib "$1.log") <= $3))
}
tells() { evidence=$1.log && says "$1.log" "$2"; }
prints_only() { evidence=$1.log && [[ $(<"$1.log") == "$2" ]]; }

plain='workload take 200 hold 500; echo done'
pair='--partition=pair --nodes=2 --ntasks-per-node=2'
# The heavy rank is on the second node, where the job's script is not.
ranks='srun sh -c "together $PWD/$SLURM_JOB_ID 4 take \$((SLURM_PROCID == 3 ? 200 : 30))" hunter2'

# Jobs whose figures need not be exact run side by side. An emulated machine would starve the others'
# watchers. Many sites hide other users' processes, and then a task until its exec.
mount -o remount,hidepid=2 /proc
send tester slow --mem=200M 'workload take 60 say ready hold 600000'
send other starved --mem=100M 'workload take 200'
send tester off '--mem=900M --export=ALL,PEAKMEM=off' 'echo done'
send other nested --mem=300M "srun sbatch -J child -o child.log --mem-per-cpu=800M --wrap='workload take 100'"
send tester crashed --mem=900M 'workload hold 500 exit 3'
eventually has_started slow
use_up_time "${job_of[slow]}"
if is_v2; then
    send tester group --mem=100M 'echo ready; until [[ -e go ]]; do sleep 1; done; workload take 200'
    eventually has_started group
    tee /sys/fs/cgroup/*/*/"job_${job_of[group]}"/step_batch/user/memory.oom.group <<<1 >/dev/null
    touch go
fi
eventually all_have_ended
mount -o remount,hidepid=0 /proc
check "after a kill for memory the request is twice the limit" asks_for starved 200 200
! is_v2 || check "also when the watcher is killed with the job" asks_for group 200 200
check "the time limit is named" tells slow "time limit"
check "a job submitted from a step is a batch job with its own limit" tells child "of the 800 MiB asked for"
check "the plugin knows how a job ended" tells crashed "exit 3"
check "and leaves that as it is" grep -q ExitCode=3:0 <(scontrol show job "${job_of[crashed]}")
check "PEAKMEM=off leaves the output alone" prints_only off "done"

run tester plain --mem=900M "$plain"
check "a job's output ends with one request" asks_for plain 225 270
run other ranks "$pair --mem=900M" "$ranks"
check "which covers the steps on every node" asks_for ranks 265 320
check "and names the fullest" tells ranks "on guest2, the fullest of 2 nodes"
# The step waits, since highs that two watchers see within a sample of each other are added up.
run tester own --mem=900M 'peakmem workload take 100 hold 500; srun peakmem workload hold 1000 take 40'
check "a job that uses peakmem itself is advised once" asks_for own 115 140

peakmem-report -r --by=user --since=2020-01-01 --html=site.html "$records" >site.txt 2>&1
peakmem-report -r --by=user --json "$records" >site.json
evidence=site.txt
check "each job is one run, under its name and its user" holds site.json '
    ([.groups[].runs[].job_id] | length == (unique | length)) and
    ([.groups[] | [.name, ([.runs[].name] - ["group"] | unique)]] | sort ==
    [["other", ["child", "nested", "ranks", "starved"]], ["tester", ["crashed", "own", "plain", "slow"]]])'
check "nothing is counted twice" holds site.json '
    [.groups[].runs[] | select(.name == "own")] | last | .peak_bytes > 100 * MiB and .peak_bytes < 120 * MiB'
check "no record holds an argument" test -z "$(grep -rl hunter2 "$records")"
check "a user can open no other's record" test -z "$("${as_other[@]}" find "$records" -user tester \
    \( -readable -o -writable \) 2>/dev/null)"

run tester plain-again $'\n'"$(directives_in plain.log)" "$plain"
run other ranks-again "$pair"$'\n'"$(directives_in ranks.log)" "$ranks"
for name in plain-again ranks-again; do
    evidence=$name.log
    check "$name: with the pasted lines it completes" ended_as COMPLETED "${job_of[$name]}"
    check "$name: and gets one line" grep -q '^peakmem: .* about right.$' "$name.log"
done

contained='CONTAINER=yes srun sh -c "test ! -e /usr/local/libexec/peakmem && workload take 150 hold 500"'
run tester contained --mem=900M "$contained"
check "a step in a container is measured from outside" asks_for contained 175 215
check "and has its own record" holds "$records"/*/*/*/"${job_of[contained]}"/0.0.json '
    .exit_code == 0 and .peak_bytes > 150 * MiB and .peak_bytes < 160 * MiB'

mount -t tmpfs -o ro tmpfs "$records"
run tester read-only --mem=900M 'srun workload take 100 hold 500'
umount "$records"
check "a read-only folder costs the record, but not the request" asks_for read-only 115 140

echo required /run/container.so >/etc/slurm/plugstack.conf
grep ^Task set-up.txt >>/etc/slurm/slurm.conf
scontrol reconfigure
run tester prolog --mem=900M "workload take 100 hold 500
    srun --export=ALL,LD_PRELOAD=/run/container.so /run/busybox echo preloaded
    $contained"
check "TaskProlog measures a job too" tells prolog "of the 900 MiB asked for"
check "whose LD_PRELOAD does not reach it" tells prolog preloaded
check "but fails a step in a container, which is why set-up refuses that" tells prolog "TaskProlog failed"

rm "$program"
run tester no-program --mem=900M 'srun echo done'
check "without the program the output is untouched" prints_only no-program "done"
check "and the job completes" ended_as COMPLETED "${job_of[no-program]}"
cat plain.log ranks.log plain-again.log prolog.log site.txt
