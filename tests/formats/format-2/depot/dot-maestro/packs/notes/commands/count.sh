#!/bin/sh
# A command reads its parameters as one JSON object on stdin, and prints one JSON object. This one has no parameters.
count=$(git -C "$MAESTRO_ROOT" status --porcelain | wc -l)
printf '{"count": %d}\n' $((count))
