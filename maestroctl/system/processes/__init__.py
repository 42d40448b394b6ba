"""Start programs, read all that they print, and end them with all that they have started.

A `command.Started` is a script or a project's command. A `tree.ProcessTree` holds a worker's processes. Both rely on
the `supervisor`, a second process that goes on if the engine is killed, and which `launch` starts at the first need.
`pipes` reads a program's output, and `reaper` finds and ends its processes. All of it works from any thread.
"""
