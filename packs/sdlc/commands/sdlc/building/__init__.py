"""What code decides from an approved design to a delivered branch.

Each stage leaves a record in the feature's folder that names exact commits, and the next stage compares it with git.
A record counts only while a ledger has its hash (`approvals`), so writing one by hand proves nothing.

    impl        `readiness`, the `tasks`, the `commands` that run in a worktree, and the `reviews`
    qa          `qa` gives the verdict, and `pages` the report
    delivery    `release`, and its `pull_requests`
    afterwards  `archive`; for a retrospective `history`, `learning`, and the maps' `drafts`
"""
