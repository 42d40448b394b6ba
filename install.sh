#!/usr/bin/env bash
# Install Maestro into the current repository. This finds an engine, and runs its `install` verb.
# It keeps to bash 3.2, which macOS has. Nothing runs before the last line, so a download that is cut off does nothing.
set -eu

usage() {
  cat <<'END'
Usage: install.sh [--source URL [--ref NAME]] [HOST...] [FLAGS]

  --source URL  Take Maestro from this git repository, and not from beside this script.
                A piped script has nothing beside it, and needs this or MAESTRO_SOURCE.
  --ref NAME    The branch or tag to take (MAESTRO_REF; else the default branch).

The rest goes to `maestroctl install`.

END
}

fail() { # EXIT_CODE MESSAGE
  printf 'install.sh: %s\n' "$2" >&2
  exit "$1"
}

fetch() { # URL REF
  command -v git >/dev/null || fail 3 "git is needed to fetch Maestro, and is not on PATH"
  clone=$(mktemp -d "${TMPDIR:-/tmp}/maestro.XXXXXX")
  trap 'rm -rf "$clone"' EXIT
  git -c advice.detachedHead=false clone --quiet --no-local --depth 1 ${2:+"--branch=$2"} -- "$1" "$clone" </dev/null ||
    fail 3 "the source could not be cloned, so nothing was changed"
  [ -f "$clone/maestroctl/__main__.py" ] || fail 3 "the source is not a repository of Maestro, so nothing was changed"
}

main() {
  local source="" ref="" engine="" help="" status=0 rest=()
  while [ $# -gt 0 ]; do
    case $1 in
      --source | --ref) [ -n "${2-}" ] || fail 2 "$1 needs a value" ;;
      --source= | --ref=) fail 2 "${1%=} needs a value" ;;
      -h | --help) help=yes ;;
    esac
    case $1 in
      --source) source=$2 && shift ;;
      --source=*) source=${1#*=} ;;
      --ref) ref=$2 && shift ;;
      --ref=*) ref=${1#*=} ;;
      *) rest[${#rest[@]}]=$1 ;;
    esac
    shift
  done

  [ -z "$help" ] || usage
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 8))' 2>/dev/null ||
    fail 3 "Maestro needs Python 3.8 or newer on PATH as python3"

  if [ -z "$source" ] && [ -f "$script" ] && [ -f "$(dirname -- "$script")/maestroctl/__main__.py" ]; then
    [ -z "$ref" ] || fail 2 "--ref needs --source"
    engine=$(dirname -- "$script")/maestroctl
  elif [ -n "${source:=${MAESTRO_SOURCE-}}" ]; then
    fetch "$source" "${ref:-${MAESTRO_REF-}}"
    engine=$clone/maestroctl
  elif [ -n "$help" ]; then
    exit 0
  else
    fail 2 "there is no engine beside this script. Give Maestro's git URL as --source URL, or as MAESTRO_SOURCE."
  fi

  # Before 4.4, bash takes an empty array for an unset one.
  python3 "$engine" install ${rest[@]+"${rest[@]}"} </dev/null || status=$?
  # The hint of a usage error names a command of the clone's.
  [ "$status" != 2 ] || trap - EXIT
  exit "$status"
}

script=${BASH_SOURCE[0]-}
main "$@"
