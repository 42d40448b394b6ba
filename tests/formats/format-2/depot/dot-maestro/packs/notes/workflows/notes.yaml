name: "notes"
description: Counts the files that git has not committed, and says so.
nodes:
  - id: count
    type: script
    run: [maestroctl, "notes", count]
    outputs: [count]
    routes:
      - {when: "${steps.count.outputs.count} == 0", to: end}
      - {to: report}
  - id: report
    type: script
    run: [echo, "Files to commit: ${steps.count.outputs.count}"]
