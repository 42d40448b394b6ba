"""The machine. Start at `project`, which knows where things lie, and `store`, which holds one run's files.

journal         the checkout's record of a run; `versions` compares it with the ledger when they differ
attachments     the files that a ledger names, of which the record has copies; `documents` are its artifacts
files, lock     durable writes, and locks that die with their holder; `stamps` are files that may be lost
library         where workflows are found; `settings` reads the config, and `assets` finds what is shipped
disk            answers the core's questions about files
processes/      runs and ends programs; `commands` does so for a pack's helper, and `logs` reads their output
running         the attempts that are running, and the results that they have left
git             what git knows
drivers, leads  who is working on a run
"""
