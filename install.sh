#!/usr/bin/env bash
# Install Maestro into the current repository: find an engine, and run its `install` verb.
# It keeps to POSIX sh, so macOS's bash 3.2 runs it. Only the last line acts, so a download that is cut off does nothing.
set -eu

usage() {
  cat <<'END'
Usage: install.sh [--source URL [--ref NAME]] [HOSTS...] [FLAGS]

  --source URL  Take Maestro from this git repository, and not from beside this script.
                A piped script has nothing beside it, and needs this or MAESTRO_SOURCE.
  --ref NAME    The branch or tag to take. Else MAESTRO_REF, else the default branch.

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
  trap 'exit 130' HUP INT TERM
  git -c advice.detachedHead=false clone --quiet --no-local --depth 1 ${2:+"--branch=$2"} -- "$1" "$clone" </dev/null ||
    fail 3 "the source could not be cloned, so nothing was changed"
  [ -f "$clone/maestroctl/__main__.py" ] || fail 3 "the source is not a repository of Maestro, so nothing was changed"
}

main() {
  url='' ref='' help='' pending=''
  # Takes our own flags out of the arguments, and leaves the engine's in their order.
  for word in "$@"; do
    shift
    word=$pending$word pending=''
    case $word in
      --source | --ref) pending=$word= ;;
      --source= | --source=-* | --ref= | --ref=-*) fail 2 "${word%%=*} needs a value" ;;
      --source=*) url=${word#*=} ;;
      --ref=*) ref=${word#*=} ;;
      -h | --help) help=yes ;;
      *) set -- "$@" "$word" ;;
    esac
  done
  [ -z "$pending" ] || fail 2 "${pending%=} needs a value"
  [ -z "$help" ] || { usage && set -- --help; }

  python3 -c 'import sys; sys.exit(sys.version_info < (3, 8))' 2>/dev/null ||
    fail 3 "Maestro needs Python 3.8 or newer on PATH, as python3"

  engine=$(dirname -- "$0")/maestroctl
  if [ -z "$url" ] && [ -f "$0" ] && [ -f "$engine/__main__.py" ]; then
    [ -z "$ref" ] || fail 2 "--ref needs --source"
  elif [ -n "${url:=${MAESTRO_SOURCE-}}" ]; then
    fetch "$url" "${ref:-${MAESTRO_REF-}}"
    engine=$clone/maestroctl
  elif [ -n "$help" ]; then
    exit 0
  else
    fail 2 "there is no engine beside this script. Give Maestro's git URL as --source URL, or as MAESTRO_SOURCE."
  fi

  status=0
  python3 "$engine" install "$@" </dev/null || status=$?
  [ "$status" != 2 ] || trap - EXIT # the hint of a usage error names a command in the clone
  exit "$status"
}

main "$@"
