# shellcheck shell=bash disable=SC2154,SC2016
# peakmem in cgroups that are made for it. Sourced by `inside`, which has the helpers.

cgroups=0

# new_cgroup [LIMIT]: sets $cgroup to a leaf whose parent has the limit.
new_cgroup() {
    local parent=/sys/fs/cgroup/memory/test$((++cgroups)) limit_file=memory.limit_in_bytes
    is_v2 && parent=/sys/fs/cgroup/test$cgroups limit_file=memory.max
    mkdir "$parent"
    is_v2 && echo +memory >"$parent/cgroup.subtree_control"
    [[ -z ${1-} ]] || echo "$1" >"$parent/$limit_file"
    cgroup=$parent/leaf
    mkdir "$cgroup"
}

# in_cgroup LINE: runs a shell line there. $PM keeps the record in $record.
in_cgroup() {
    record=/scratch/record$cgroups.json evidence=/scratch/output$cgroups
    (
        echo $BASHPID >"$cgroup/cgroup.procs"
        exec "${as_tester[@]}" PM="peakmem --json -o $record" sh -c "$1"
    ) >"$evidence" 2>&1
    [[ ! -e $record ]] || cat "$record" >>"$evidence"
}

new_cgroup 400M
in_cgroup '$PM workload take 60 fork 3 [ write 30 meet ] meet hold 300 wait'
check "copied pages come from a cgroup of our own, and the limit from its parent" holds "$record" '
    .peak_source == "cgroup" and .peak_bytes > 150 * MiB and .peak_bytes < 158 * MiB and
    .ceiling_bytes < 160 * MiB and .limit_bytes == 400 * MiB and .oom_kills == 0'

new_cgroup
in_cgroup 'workload file /scratch/original 300; $PM cp /scratch/original /scratch/copy'
check "a 300 MiB file copy gets the floor request" holds "$record" '
    .request == "100M" and .peak_bytes < 20 * MiB and .cgroup_peak_bytes > 300 * MiB'
rm /scratch/original /scratch/copy

new_cgroup
in_cgroup '$PM workload repeat 6 [ file /scratch/temporary 50 ]'
check "a file written and emptied over and over is no spike" holds "$record" '.peak_bytes < 10 * MiB'

new_cgroup
in_cgroup 'workload take 200; $PM workload take 40 hold 300'
check "an earlier command's peak is not inherited" holds "$record" '
    .peak_bytes > 40 * MiB and .ceiling_bytes < 46 * MiB and .cgroup_peak_bytes > 200 * MiB'

new_cgroup
in_cgroup 'workload hold 300 take 200 & $PM workload take 40 hold 3000; wait'
check "a stranger's peak is not ours" holds "$record" '
    .peak_source != "cgroup" and .peak_bytes > 40 * MiB and .ceiling_bytes < 46 * MiB'

new_cgroup
in_cgroup '$PM workload file /dev/shm/data 80 memfd 70 hold 100'
check "unmapped tmpfs and memfd data count" holds "$record" '
    .shmem_bytes > 149 * MiB and .peak_bytes < 156 * MiB'
rm /dev/shm/data

new_cgroup
in_cgroup '$PM workload file /dev/shm/data 120 | cat'
check "in a shared cgroup they join the ceiling" holds "$record" '
    .ceiling_bytes > 119 * MiB and .ceiling_cause == "unmapped" and .request_basis == "ceiling"'
rm /dev/shm/data

# An ordinary user may have only 64 MiB in pipes unless this is lifted. On v1 they count from the
# first tick on.
echo 0 >/proc/sys/fs/pipe-user-pages-soft
new_cgroup
in_cgroup '$PM workload hold 300 pipes 500 hold 500'
check "500 MiB in pipe buffers count" holds "$record" '
    .kernel_bytes > 499 * MiB and .peak_bytes > 499 * MiB and .ceiling_bytes < 520 * MiB'

# The observer sleeps through a copy-on-write spike, which no process's own counters keep.
new_cgroup
in_cgroup 'mkfifo gate; exec 3<>gate; $PM sh -c "
    workload take 60 hold 500 say ready await fork 2 [ write 60 meet ] meet wait say over hold 600 <&3 | {
        read -r _; observer=\$(pgrep -x pm-observer); kill -STOP \$observer
        echo >&3; read -r _; kill -CONT \$observer; }"'
check "a rise in the cgroup's peak shows a spike that no tick saw" holds "$record" '
    .peak_source == "cgroup" and .peak_bytes > 178 * MiB and .peak_bytes < 192 * MiB'

new_cgroup 100M
in_cgroup 'exec spared $PM choom -n 0 workload take 200'
check "a command killed for memory gets a guess of twice the limit" holds "$record" '
    .killed_for == "oom" and .signal == 9 and .request == "200M" and .request_basis == "guess" and
    .request_s == null and .notes[0].code == "oom"'

new_cgroup 100M
in_cgroup 'exec spared peakmem sh -c "choom -n 0 workload take 200; true"'
check "so does one that exits 0 after losing a worker" says "$evidence" \
    "A process was killed for memory, although the command exited 0"

new_cgroup 100M
in_cgroup 'ln -s /usr/local/bin/workload /tmp/big
    exec spared peakmem -c "workload take 30 hold 1000; choom -n 0 /tmp/big take 200; workload take 20 hold 1000; true"'
check "the part of a script that was killed is named" says "$evidence" "big was running when memory ran out"

if is_v2; then
    new_cgroup 200M
    echo 1 >"${cgroup%/leaf}/memory.oom.group"
    in_cgroup 'exec peakmem --record=group workload take 100 repeat 12 [ take 10 hold 150 ]' 2>/dev/null
    check "before a group OOM there is one warning" \
        test "$(grep -c 'near the limit of 200 MiB' "$evidence")" = 1
    cat group/*.json >>"$evidence"
    check "and after it a whole, recent record" holds group/*.json '
        .state == "running" and .peak_bytes > 170 * MiB and .notes[0].code == "incomplete" and
        .request_bytes >= 200 * MiB'
fi

swapon /dev/vdb
new_cgroup 100M
in_cgroup '$PM workload take 200 hold 500'
check "swapped pages count, with a note and no time request" holds "$record" '
    .exit_code == 0 and .peak_bytes > 196 * MiB and .peak_bytes < 215 * MiB and
    .swap_bytes > 90 * MiB and .request_s == null and any(.notes[]; .code == "swapping")'
swapoff /dev/vdb
