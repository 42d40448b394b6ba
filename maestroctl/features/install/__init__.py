"""Put Maestro into a project, bring it up to date, and take it out, without ever costing the user an edit.

    catalog        what an engine ships: workflows, skills and roles, with their packs and stacks
    desired_files  the files and settings that a choice of hosts and packs makes of those; `hosts` has each host's form
    manifest       what was chosen, and every stock copy ever offered, which tells an edit from an old copy
    planning       those, the manifest and the disk in; a `plan` out. It only reads, so a refusal changes nothing
    apply          carries a plan out, in an order that may be cut off at any point
    package        the engine as one archive, which `unpack` opens at a project's first call

`uninstall` is a plan with fewer files, or none.
"""
