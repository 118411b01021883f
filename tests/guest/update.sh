# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# Scripts that --update changed, and the command for killed tasks, under Slurm. Sourced by `inside`.

# shellcheck source=tests/guest/slurm-helpers
. "$here/slurm-helpers"
"$here/slurm-up" || exit 1

one_line='/usr/bin/env -S peakmem bash'
declare -A forms=(
    [plain]='#SBATCH --mem 2G -t 90  # plenty'
    [per-cpu]='#SBATCH -c 2 --mem-per-cpu=1G --time-min=1:00:00 --time=1-0'
    [missing]=$'#SBATCH -c 4\nset -e\n#SBATCH --mem=1G'
)
for name in "${!forms[@]}"; do submit "$name" "${forms[$name]}" 'workload take 150 hold 500' "$one_line"; done
submit array '#SBATCH --array=1-4%2 --mem-per-cpu=100M' \
    'workload take $((SLURM_ARRAY_TASK_ID % 2 ? 20 : 140)) && touch done.$SLURM_ARRAY_TASK_ID' "$one_line"
queue_is_empty() { [[ -z $(squeue -h) ]]; }
eventually queue_is_empty

for name in "${!forms[@]}"; do
    evidence=$name.diff
    peakmem-report "$name.log" --update="$name.sh" >"$name.diff" 2>&1
    check "$name: the script gets a smaller request" grep -qE '^\+.*--mem.*[= ](9[0-9]|1[0-9][0-9])M' "$name.diff"
    job_of[$name]=$("${as_tester[@]}" sbatch --parsable "$name.sh" 2>>"$name.diff")
done

summarise array
rerun=$(grep -o 'sbatch --array.*' array.txt)
check "the killed tasks get a command" test "$rerun" = 'sbatch --array=2,4%2 --mem-per-cpu=200M array.sh'
"${as_tester[@]}" PEAKMEM_RECORD=array bash -c "$rerun" >>array.txt 2>&1
eventually queue_is_empty
check "which completes the array" test "$(echo done.*)" = 'done.1 done.2 done.3 done.4'
summarise array
check "and is not printed again" holds array.json 'all(.groups[]; .rerun_tasks == null)'

for name in "${!forms[@]}"; do
    evidence=$name.diff
    check "$name: sbatch takes it, and it completes" ended_as COMPLETED "${job_of[$name]}"
done
