# shellcheck shell=bash
# Bash completion for peakmem and peakmem-report. Options and fields are asked of the programs.

_peakmem_keys='tool part program job job_name user account partition'

# The options in a program's help, with = after those that take a value.
_peakmem_options() { "${1/#\~/$HOME}" --help 2>&1 | grep '^  .*  ' | cut -c-26 | grep -oE -- ' --?[a-z-]+=?' | tr -d '\n'; }

_peakmem_offer() { mapfile -t COMPREPLY < <(compgen "$@"); }

# Completes the name in an open %{, keeping what comes before it.
_peakmem_field() {
    local word=$1 refusal field names=
    [[ $word == *'%{'* && ${word##*'%{'} != *'}'* ]] || return 0
    # A program lists the fields that it has when it refuses one.
    refusal=$("${COMP_WORDS[0]}" -f '%{}' "${@:2}" 2>&1 </dev/null)
    for field in ${refusal##*_bytes: }; do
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
    local options word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
    options=$(_peakmem_options "${COMP_WORDS[0]}")
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    COMPREPLY=()
    case $option in
    --syntax) _peakmem_offer -W "$("${COMP_WORDS[0]}" --help | sed -n 's/^Syntaxes://p')" -- "${word,,}" ;;
    --by)
        _peakmem_offer -P "${word%"${word##*,}"}" -W "$_peakmem_keys" -- "${word##*,}"
        ;;
    -f | --format) _peakmem_field "$word" "$@" ;;
    -o | --output-file | --log | --input | --html | --update | --baseline | --predict) compopt -o default 2>/dev/null ;;
    --record) compopt -o dirnames 2>/dev/null ;;
    --pid) _peakmem_offer -W "$(ps -o pid= -u "$UID")" -- "$word" ;;
    *)
        [[ $option != -c && $options != *" $option="* ]] || return 0
        [[ $word == -* ]] || return 1
        _peakmem_offer -W "$options" -- "$word"
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
        ;;
    esac
    return 0
}

# Sets `start` to the position of the wrapped command's first word.
_peakmem_find_command() {
    local word options
    options=$(_peakmem_options "${COMP_WORDS[0]}")
    for ((start = 1; start < COMP_CWORD; start++)); do
        word=${COMP_WORDS[start]}
        if [[ $word == -- ]]; then
            ((++start))
            return
        elif [[ $word != -* ]]; then
            return
        elif [[ ${COMP_WORDS[start + 1]-} == = ]]; then
            ((start += 2))
        elif [[ $word == -*[ofc] && $word != --* || $options == *" $word="* ]]; then
            ((++start))
        fi
    done
}

_peakmem() {
    local start
    _peakmem_find_command
    if ((start >= COMP_CWORD)) && _peakmem_option true; then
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
    local mode=()
    [[ $COMP_LINE != *' --predict'*  ]] || mode=(--predict=1)
    [[ $COMP_LINE != *' --split'* ]] || mode=(--split)
    _peakmem_option "${mode[@]}" || compopt -o default 2>/dev/null
}

complete -F _peakmem peakmem
complete -F _peakmem_report peakmem-report
