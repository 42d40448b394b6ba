"""What code decides from an approved design to a delivered branch.

Each stage leaves a record in the feature's folder that names exact commits, and the next stage compares it with git.
A record counts only while a ledger has its hash (`approvals`), so writing one by hand proves nothing.

    impl        `readiness`, the `tasks`, the `commands` that run in a worktree, and the `reviews`
    qa          `qa` gives the verdict from the tests' `results`, and `pages` the report
    delivery    `release`, and the `amendments` for a change that is asked for late
    afterwards  `archive`; for a retrospective `history`, `learning`, and the maps' `drafts`
"""
