#!/bin/sh
# Stands in for `node` under a package manager, since many scripts replace NODE_OPTIONS: `NODE_OPTIONS=... jest`.
# It leaves PATH first, so that a version manager's own stand-in cannot come back to it.
maestro_hook=HOOK maestro_rest=$PATH: maestro_path=
while [ -n "$maestro_rest" ]; do
  # shellcheck disable=SC3013 # every shell has -ef
  [ "${maestro_rest%%:*}/node" -ef "$0" ] || maestro_path=$maestro_path:${maestro_rest%%:*}
  maestro_rest=${maestro_rest#*:}
done
PATH=${maestro_path#:}
case $NODE_OPTIONS in
  *"$maestro_hook"*) ;;
  *) export NODE_OPTIONS="$maestro_hook${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
esac
case " $* $NODE_OPTIONS " in # a Node that may read only some files would refuse the hook, and not start
  *" --permission "* | *" --experimental-permission "*)
    NODE_OPTIONS=${NODE_OPTIONS%%"$maestro_hook"*}${NODE_OPTIONS#*"$maestro_hook"} ;;
esac
exec node "$@"
