name: merge
title: Merge a task's branch
description: >
  Call this last in an isolated branch that lies inside another worktree. It merges the committed work into that
  worktree's branch. A conflict goes to an agent, and then to a person.

nodes:
  - id: merge
    type: script
    label: Merge
    run: [maestroctl, worktree, merge]
    on_fail: settle

  - id: settle
    label: Settle the conflict
    say: Settling a merge conflict.
    agent: implementer
    max_visits: 2
    on_exhausted: stuck
    on_fail: stuck
    instruction: |
      This worktree's branch could not be merged with the work that others have finished meanwhile. The feedback says why.

      For a conflict, read what both sides meant (`git log --merge -p`), and edit each file so that both changes work.
      Never settle one by dropping a side, and do not abort the merge. Stage the files, and run the tests that bear on
      them. If the two cannot both hold, say so, and give no JSON.
    next: merge

  - id: stuck
    type: gate
    label: Merge by hand
    prompt: |
      The branch ${worktree.branch} cannot be merged. `git status` in ${worktree.path} shows what is open.
    options:
      - {id: merge, label: I have settled it, to: merge}
      - {id: guide, label: Tell the agent how, to: settle, input: guidance}
      - {id: abort, label: Give up this task, description: Its work stays on its branch., to: abort}
