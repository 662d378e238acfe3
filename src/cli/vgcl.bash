# SPDX-License-Identifier: MIT
# Bash completion for vgcl and vgcl-valgrind. Options come from their help, so they cannot lag.
# shellcheck shell=bash

_vgcl()
{
    local cur prev words cword split i choices
    _init_completion -s || return

    if ((cword == 1)); then
        choices="$("$1" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p') --help --version"
        mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
        return
    fi
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${words[1]} == run && ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    case $prev in
    --format) choices="text json sarif junit html valgrind-xml valgrind-text" ;;
    --color) choices="auto always never" ;;
    --show | --fail-on) choices="user suspect held vendor system suppressed all none" ;;
    --check | --no-check) choices="host objects in-flight order guard bounds unwritten races all calls" ;;
    --leak-kinds) choices="definite indirect possible reachable all none" ;;
    *)
        if [[ $split != true && $cur == -* ]]; then
            choices=$("$1" "${words[1]}" --help 2>/dev/null |
                sed -n 's/^  \(-., \)\?\(--[a-z-]*=\?\).*/\2/p')
        elif [[ ${words[1]} == explain ]]; then
            choices=$("$1" explain)
        elif [[ ${words[1]} == paths ]]; then
            choices=$("$1" paths | sed 's|.*/||; s/\.supp$//')
        else
            _filedir
            return
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

# Valgrind's options up to the program, and then the program's own.
_vgcl_valgrind()
{
    local cur prev words cword split i choices
    _init_completion -s || return

    for ((i = 1; i <= COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} != [-=]* && ${COMP_WORDS[i - 1]} != = ]]; then
            _command_offset "$i"
            return
        fi
    done
    if [[ $split == true ]]; then
        _filedir
        return
    fi
    choices=$("$1" --help 2>/dev/null | sed -n 's/^    \(-. \)\?\(--[a-z-]*=\?\).*/\2/p')
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

complete -F _vgcl vgcl
complete -F _vgcl_valgrind vgcl-valgrind
