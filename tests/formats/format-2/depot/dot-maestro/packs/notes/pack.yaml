name: "notes"
version: 0.1.0
description: Counts the files that git has not committed.
commands:
  count:
    description: Count the files that git has not committed.
    run: [sh, commands/count.sh]
    public: true
