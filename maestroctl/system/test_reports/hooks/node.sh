#!/bin/sh
# Stands in for `node` in a package's scripts, since many of them replace NODE_OPTIONS: `NODE_OPTIONS=... jest`.
# It leaves PATH first, so that a version manager's own stand-in cannot come back to it.
folder=${0%/*} rest=$PATH: PATH=
while [ -n "$rest" ]; do
  [ "${rest%%:*}" = "$folder" ] || PATH=$PATH:${rest%%:*}
  rest=${rest#*:}
done
PATH=${PATH#:}
case $NODE_OPTIONS in
  *"$MAESTRO_NODE_HOOK"*) ;;
  *) export NODE_OPTIONS="$MAESTRO_NODE_HOOK${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
esac
exec node "$@"
