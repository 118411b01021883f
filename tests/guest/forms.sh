# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# Each way to ask for memory, on nodes with two threads to a core and stand-ins for GPUs. Sourced by `inside`.

# shellcheck source=tests/guest/slurm-helpers
. "$here/slurm-helpers"
"$here/slurm-up" --threads-and-gpus || exit 1

# answered_in_kind NAME SHAPE FORM LEAST MOST SCRIPT
answered_in_kind() {
    run_job "$1" "#SBATCH $2"$'\n'"#SBATCH $3=500M" "$6"
    check "$1: is answered with $3" grep -q "^#SBATCH $3=" <(directives_in "$1.log")
    check "$1: for what each needs" offers "$1.log" "$4" "$5"
    submit "$1-again" "#SBATCH $2"$'\n'"$(directives_in "$1.log")" "$6"
    again+=("$1-again")
}

again=() work='peakmem workload take 200 hold 300'
answered_in_kind per-gpu --gpus=2 --mem-per-gpu 115 130 "$work"
answered_in_kind one-of-the-gpus --gpus=2 --mem-per-gpu 230 260 "srun --gpus=1 $work"
answered_in_kind threads '-c 4' --mem-per-cpu 58 65 "$work"
answered_in_kind idle-threads '-c 2 --hint=nomultithread' --mem-per-cpu 115 130 "$work"
answered_in_kind half-a-core '-c 1' --mem-per-cpu 115 130 "$work"
eventually all_have_ended
for name in "${again[@]}"; do
    evidence=$name.log
    check "$name: Slurm takes the pasted lines, and it completes" ended_as COMPLETED "${job_of[$name]}"
done
