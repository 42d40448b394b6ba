inputs: {tool: {default: python3}}
nodes:
  - {id: a, type: script, run: [./my tools/run all.sh, an argument], next: b}
  - {id: b, type: script, run: [/Applications/Google Chrome.app/Contents/MacOS/Google Chrome], next: c}
  - {id: c, type: script, run: [my tools/run], next: d}
  - {id: d, type: script, run: ["${run.dir}/Build - Copy/R & D/run it"], next: e}
  - {id: e, type: script, run: ["${inputs.tool:-a b}", -m, pytest], next: f}
  - {id: f, type: script, run: [./python scripts/run], next: g}
  - {id: g, type: script, run: [/opt/Node.js 22/bin/node], next: h}
  - {id: h, type: script, run: git status}
