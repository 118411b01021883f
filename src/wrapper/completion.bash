# shellcheck shell=bash
# Bash completion for peakmem and peakmem-report. A test keeps these lists in step with the programs.

_peakmem_syntaxes='slurm pbs torque lsf sge htcondor kubernetes nextflow snakemake'

_peakmem_keys='tool program job job_name user account partition'

_peakmem_options='--output-file= --append --format= --portability --verbose --quiet --version
    --help -h -c --json --margin= --syntax= --cpus= --allocated= --label= --record= --log= --interval=
    --live --pid= --kill-above= --input= --size='

_peakmem_report_options='--job= --recursive --since= --until= --by= --predict= --split --csv --config --html=
    --baseline= --tolerance= --json --format= --all --margin= --syntax= --version --help'

_peakmem_fields='schema version label tool source user host pid nested_in start updated input_size
    input_unit input_origin state exit_code signal killed_for oom_kills elapsed_s user_s system_s
    busiest_cpus max_rss_bytes major_faults minor_faults voluntary_switches involuntary_switches
    swaps blocks_in blocks_out messages_sent messages_received signals_delivered peak_bytes
    ceiling_bytes ceiling_cause unmapped_bytes peak_at_s peak_source largest_process_bytes
    virtual_bytes swap_high_bytes nonfile_high_bytes lazy_free_bytes mapped_data_id
    mapped_data_bytes beside_data_bytes growth_bytes_per_s coverage left_growing
    unread_processes left_running outside_via partly_via kill_above_bytes processes anon_bytes
    shmem_bytes file_bytes swap_bytes hugetlb_bytes page_table_bytes kernel_bytes pss_bytes runtime
    runtime_bytes beside_heap_bytes heap_limit_bytes scheduler job_id job_name account partition array_job_id
    array_task_id step_id launch_id rank ranks cpus node_bytes limit_bytes limit_source
    limit_per_cpu limit_gpus select other_bytes cgroup_peak_bytes job_start time_limit_s nodes job_tasks job_cpus
    job_limit_bytes step_per_cpu_bytes job_need_bytes job_nonfile_bytes job_virtual_bytes
    job_unmeasured_bytes job_measured_s job_busiest_cpus job_commands job_decided_by
    gpu_peak_bytes gpu_fault margin_percent
    request_basis request_bytes request_s request syntax directive request_cpus request_heap_bytes
    job_request_bytes job_request_s job_request job_directive'

_peakmem_group_fields='name run_count failed_runs median_bytes p95_bytes max_bytes
    usual_limit_bytes reserved_gib_h unused_gib_h baseline_peak_bytes change_percent'

_peakmem_predict_fields='predict law times_largest fitted_runs low_bytes expected_bytes high_bytes
    low_s expected_s high_s expected_gpu_bytes high_gpu_bytes tasks task_count submit saved_percent'

_peakmem_offer() { mapfile -t COMPREPLY < <(compgen "$@"); }

# Completes the name in an open %{, keeping what comes before it.
_peakmem_field() {
    local word=$1 fields=$2 field names=
    [[ $word == *'%{'* && ${word##*'%{'} != *'}'* ]] || return 0
    for field in $fields; do
        names+=" $field"
        [[ $field != *_bytes ]] || names+=" ${field%_bytes}_mib"
    done
    local before=${word%'%{'*}
    _peakmem_offer -P "${before#[\'\"]}%{" -S '}' -W "$names" -- "${word##*'%{'}"
    compopt -o nospace 2>/dev/null
}

# Completes an option or its value, and fails if the word is neither. Bash has split --name=value
# into three words.
_peakmem_option() {
    local options=$1 fields=$2 word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    COMPREPLY=()
    case $option in
    --syntax) _peakmem_offer -W "$_peakmem_syntaxes" -- "${word,,}" ;;
    --by)
        _peakmem_offer -P "${word%"${word##*,}"}" -W "$_peakmem_keys" -- "${word##*,}"
        ;;
    -f | --format) _peakmem_field "$word" "$fields" ;;
    -o | --output-file | --log | --input | --html | --baseline | --predict) compopt -o default 2>/dev/null ;;
    --record) compopt -o dirnames 2>/dev/null ;;
    --pid) _peakmem_offer -W "$(ps -o pid= -u "$UID")" -- "$word" ;;
    --since | --until | --tolerance) ;;
    -c | --job | --margin | --cpus | --allocated | --label | --size | --interval | --kill-above) ;;
    *)
        [[ $word == -* ]] || return 1
        _peakmem_offer -W "$options" -- "$word"
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
        ;;
    esac
    return 0
}

# Sets `start` to the position of the wrapped command's first word.
_peakmem_find_command() {
    local word
    for ((start = 1; start < COMP_CWORD; start++)); do
        word=${COMP_WORDS[start]}
        if [[ $word == -- ]]; then
            ((++start))
            return
        elif [[ $word != -* ]]; then
            return
        elif [[ ${COMP_WORDS[start + 1]-} == = ]]; then
            ((start += 2))
        elif [[ $word == -*[ofc] && $word != --* || " $_peakmem_options" == *[[:space:]]"$word="* ]]; then
            ((++start))
        fi
    done
}

_peakmem() {
    local start
    _peakmem_find_command
    if ((start >= COMP_CWORD)) && _peakmem_option "$_peakmem_options" "$_peakmem_fields"; then
        return
    elif declare -F _command_offset >/dev/null; then
        _command_offset "$start"
    elif ((start == COMP_CWORD)); then
        _peakmem_offer -c -- "${COMP_WORDS[COMP_CWORD]}"
    else
        compopt -o default 2>/dev/null
    fi
}

_peakmem_report() {
    _peakmem_option "$_peakmem_report_options" \
        "$_peakmem_fields $_peakmem_group_fields $_peakmem_predict_fields" ||
        compopt -o default 2>/dev/null
}

complete -F _peakmem peakmem
complete -F _peakmem_report peakmem-report
