inputs: {tool: {default: python3}}
nodes:
  - {id: words, type: script, run: [git status], next: option}
  - {id: option, type: script, run: ["${inputs.tool} -m pytest"], next: script}
  - {id: script, type: script, run: [./build.sh fast], next: paths}
  - {id: paths, type: script, run: [/usr/bin/env ./build], next: chain}
  - {id: chain, type: script, run: [bin/build && bin/test], next: variable}
  - {id: variable, type: script, run: [CI=1, make], next: likely}
  - {id: likely, type: script, run: [pytest tests/unit], next: checked}
  - {id: checked, instruction: Work., check: {run: [make test]}, next: poll}
  - {id: poll, type: wait, until: {run: [gh pr checks]}, timeout: 1h}
