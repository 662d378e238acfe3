# SPDX-License-Identifier: MIT
# Bash completion for vgcl. Commands and options come from its help, so they cannot fall behind.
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
    --format) choices="text json sarif junit html" ;;
    --color) choices="auto always never" ;;
    --show | --fail-on) choices="user suspect held vendor system suppressed all none" ;;
    --leak-kinds) choices="definite indirect possible reachable all none" ;;
    *)
        if [[ $split != true && $cur == -* ]]; then
            choices=$("$1" "${words[1]}" --help 2>/dev/null |
                sed -n 's/^  \(-., \)\?\(--[a-z-]*=\?\).*/\2/p')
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

complete -F _vgcl vgcl
