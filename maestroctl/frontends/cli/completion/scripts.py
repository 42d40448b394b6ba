"""Each shell's side of a Tab. None expands what the engine prints, so a project's names stay text.

Other tools are also called `maestro`, so one counts only if a project's engine lies beside it.
"""

from __future__ import annotations

from maestroctl.system.project.assets import LAUNCHER

_BASH = r"""# Tab completion for maestroctl and ./maestro
_maestroctl() {
  local program=${1/#\~/$HOME} kind='' offer
  COMPREPLY=()
  [[ $program == *maestroctl || -f ${program%/*}/LAUNCHER ]] || return 0
  {
    read -r kind
    while IFS= read -r offer; do COMPREPLY+=("$offer"); done
  } < <("$program" completion bash --line "${COMP_LINE:0:COMP_POINT}" --word "$2" 2>/dev/null)
  [[ $kind == files ]] || compopt +o default 2>/dev/null
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}
complete -o default -F _maestroctl maestroctl ./maestro
"""

_ZSH = r"""# Tab completion for maestroctl and ./maestro
_maestroctl() {
  local program=${${(Q)words[1]}/#\~/$HOME} line="${words[1,CURRENT-1]} $QIPREFIX$PREFIX" offer word
  local -a reply whole unfinished
  [[ $program == *maestroctl || ( $program == */* && -f ${program:h}/LAUNCHER ) ]] || return 1
  _compskip=all
  reply=("${(@f)$($program completion zsh --line $line 2>/dev/null)}")
  for offer in ${reply[2,-1]}; do
    word=${offer%%$'\t'*}
    offer=${${word//\\/\\\\}//:/\\:}${${offer#*$'\t'}:+:${offer#*$'\t'}}
    if [[ $word == *= ]]; then unfinished+=($offer); else whole+=($offer); fi
  done
  _describe maestroctl whole -- unfinished -S '' && return
  [[ $reply[1] == files ]] && { compset -P 1 '--*='; _files }
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _maestroctl maestroctl
compdef -p _maestroctl '*/maestro'
"""

_FISH = r"""# Tab completion for maestroctl and ./maestro
function __maestroctl_ask
    set -l program (commandline -opc)[1]
    string match -q '~/*' -- $program; and set program ~/(string sub -s 3 -- $program)
    set -g __maestroctl_reply files
    if string match -q '*maestroctl' -- $program; or test -f (string replace -r '/maestro$' '' -- $program)/LAUNCHER
        set __maestroctl_reply ($program completion fish --line (commandline -pc | string collect) 2>/dev/null)
    end
end
for program in maestroctl maestro
    complete -c $program -f -n '__maestroctl_ask; true' -a '$__maestroctl_reply[2..-1]'
    complete -c $program -F -n '__maestroctl_ask; true' -n 'test "$__maestroctl_reply[1]" = files'
end
"""

SCRIPTS = {
    shell: script.replace("LAUNCHER", LAUNCHER) for shell, script in {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}.items()
}
