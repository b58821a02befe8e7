#!/bin/bash
# Bash completion for starsift and starsift-server. It asks the program's own --help, so it offers
# what that very program takes.

# One line for each spelling of an option in the help: the spelling, then its value if it has one.
_starsift_options() {
    sed -nE -e 's/^  (-[^ ]+), (-[^ ]+)( [^ ]+)?(  .*)?$/\1\3\n\2\3/p' \
        -e 's/^ {2}( {4})?(-[^ ]+)( [^ ]+)?(  .*)?$/\2\3/p' <<<"$1"
}

_starsift_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# With no offer, bash completes the names of files.
_starsift_offer_value() {
    case $1 in
    *\|*)
        _starsift_offer "${1//|/ }" "$2"
        compopt +o default 2>/dev/null
        ;;
    DIR) compopt +o default -o dirnames 2>/dev/null ;;
    FILE | WORKUNIT | STARS) ;;
    *) compopt +o default 2>/dev/null ;;
    esac
}

_starsift() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 help commands options name value names=
    COMPREPLY=()
    help=$("$program" --help 2>/dev/null) || return 0
    commands=$(sed -nE 's/^  starsift[^ ]* ([a-z][^ ]*).*/\1/p' <<<"$help")
    if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
        _starsift_offer "$commands" "$word"
        return 0
    fi
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    fi

    # Bash cuts --option=value into three words.
    if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
    options=$(_starsift_options "$help")
    while read -r name value; do
        if [[ $name == "$previous" && $value && $word != -* ]]; then
            _starsift_offer_value "$value" "$word"
            return 0
        fi
        if [[ $name == -??* ]]; then names+=" $name"; fi
    done <<<"$options"
    if [[ $word == -* ]]; then _starsift_offer "$names" "$word"; fi
}

complete -o default -F _starsift starsift starsift-server
