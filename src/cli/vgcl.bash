# SPDX-License-Identifier: MIT
# Bash completion for vgcl and vgcl-valgrind. The programs name the choices, so none is missed.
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
    --format | --color | --show | --fail-on | --check | --no-check | --leak-kinds)
        # The error for a wrong value lists the right ones.
        choices=$("$1" "${words[1]}" --no-config "$prev=?" 2>&1 |
            sed -n 's/; see .*//; s/some of //; s/,\| or / /g; s/.*: expected //p')
        ;;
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
