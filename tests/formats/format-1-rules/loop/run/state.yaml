format: 1
slug: "s"
status: "running"
workflow: "w.yaml"
pin: "7b4ef8e952cbea17"
folder: ".maestro/runs/s"
created_at: "2027-01-01T06:02:13Z"
updated_at: "2027-01-01T06:02:13Z"
epoch: 1
seq: 12
tick: 25
attempts:
  "pick": {"call": 12, "claim": "c1-25", "command": {"argv": ["pick"], "timeout": 300}, "order": 24, "wants": "script"}
frames:
  ".": {"carry": 23, "cursor": "pick", "era": 5, "feedback": ["3", "10", "16", "22"], "last": "work", "status": "running"}
steps:
  "g": {"call": 2, "chose": true, "ended_at": "2027-01-01T06:02:13Z", "era": 1, "order": 4, "outputs": {"by": "person", "choice": "ok"}, "said": "3", "spent": 1, "started_at": "2027-01-01T06:02:13Z", "status": "done", "type": "gate", "visits": 2}
  "pick": {"call": 12, "era": 5, "order": 24, "previous": {"outputs": {"exit_code": 0, "ticket": 2}, "status": "done"}, "spent": 1, "started_at": "2027-01-01T06:02:13Z", "status": "running", "told": ["3"], "type": "script", "visits": 4}
  "work": {"call": 10, "ended_at": "2027-01-01T06:02:13Z", "era": 4, "order": 20, "previous": {"status": "skipped"}, "spent": 1, "started_at": "2027-01-01T06:02:13Z", "status": "pending", "told": ["3"], "type": "agent", "visits": 3}
feedback:
  "10": {"kind": "failure", "step": "work", "text": "ticket 0 broke"}
  "16": {"kind": "failure", "step": "work", "text": "ticket 1 broke"}
  "22": {"kind": "failure", "step": "work", "text": "ticket 2 broke"}
  "3": {"kind": "typed", "question": "Go?", "step": "g", "text": "Use blue."}
history:
- {"at": "2027-01-01T06:02:13Z", "epoch": 1, "event": "started", "folder": ".maestro/runs/s", "pin": "7b4ef8e952cbea17", "seq": 1, "slug": "s", "trace": [{"did": "enter", "step": "g"}], "workflow": "w.yaml"}
- {"at": "2027-01-01T06:02:13Z", "by": "person", "claim": "c1-2", "event": "chose", "input": "Use blue.", "option": "again", "seq": 2, "step": "g", "trace": [{"did": "finish", "status": "done", "step": "g"}, {"by": "options", "did": "go", "step": "g", "to": "g"}, {"did": "reset", "step": "g", "steps": ["g"]}, {"did": "enter", "step": "g"}]}
- {"at": "2027-01-01T06:02:13Z", "by": "person", "claim": "c1-5", "event": "chose", "option": "ok", "seq": 3, "step": "g", "trace": [{"did": "finish", "status": "done", "step": "g"}, {"by": "options", "did": "go", "step": "g", "to": "pick"}, {"did": "enter", "step": "pick"}]}
- {"at": "2027-01-01T06:02:13Z", "claim": "c1-7", "event": "ran", "exit_code": 0, "outputs": {"ticket": 0}, "seq": 4, "step": "pick", "trace": [{"did": "finish", "status": "done", "step": "pick"}, {"by": "next", "did": "go", "step": "pick", "to": "work"}, {"did": "enter", "step": "work"}]}
- {"at": "2027-01-01T06:02:13Z", "claim": "c1-9", "event": "failed", "reason": "ticket 0 broke", "seq": 5, "step": "work", "trace": [{"did": "finish", "reason": "ticket 0 broke", "status": "failed", "step": "work"}, {"by": "fail", "did": "ask", "step": "work"}]}
- {"at": "2027-01-01T06:02:13Z", "by": "person", "claim": "c1-11", "event": "chose", "option": "skip", "recovery": "fail", "seq": 6, "step": "work", "trace": [{"did": "finish", "reason": "ticket 0 broke", "status": "skipped", "step": "work"}, {"by": "skip", "did": "go", "step": "work", "to": "pick"}, {"did": "reset", "step": "pick", "steps": ["pick", "work"]}, {"did": "enter", "step": "pick"}]}
- {"at": "2027-01-01T06:02:13Z", "claim": "c1-13", "event": "ran", "exit_code": 0, "outputs": {"ticket": 1}, "seq": 7, "step": "pick", "trace": [{"did": "finish", "status": "done", "step": "pick"}, {"by": "next", "did": "go", "step": "pick", "to": "work"}, {"did": "enter", "step": "work"}]}
- {"at": "2027-01-01T06:02:13Z", "claim": "c1-15", "event": "failed", "reason": "ticket 1 broke", "seq": 8, "step": "work", "trace": [{"did": "finish", "reason": "ticket 1 broke", "status": "failed", "step": "work"}, {"by": "fail", "did": "ask", "step": "work"}]}
- {"at": "2027-01-01T06:02:13Z", "by": "person", "claim": "c1-17", "event": "chose", "option": "skip", "recovery": "fail", "seq": 9, "step": "work", "trace": [{"did": "finish", "reason": "ticket 1 broke", "status": "skipped", "step": "work"}, {"by": "skip", "did": "go", "step": "work", "to": "pick"}, {"did": "reset", "step": "pick", "steps": ["pick", "work"]}, {"did": "enter", "step": "pick"}]}
- {"at": "2027-01-01T06:02:13Z", "claim": "c1-19", "event": "ran", "exit_code": 0, "outputs": {"ticket": 2}, "seq": 10, "step": "pick", "trace": [{"did": "finish", "status": "done", "step": "pick"}, {"by": "next", "did": "go", "step": "pick", "to": "work"}, {"did": "enter", "step": "work"}]}
- {"at": "2027-01-01T06:02:13Z", "claim": "c1-21", "event": "failed", "reason": "ticket 2 broke", "seq": 11, "step": "work", "trace": [{"did": "finish", "reason": "ticket 2 broke", "status": "failed", "step": "work"}, {"by": "fail", "did": "ask", "step": "work"}]}
- {"at": "2027-01-01T06:02:13Z", "by": "person", "claim": "c1-23", "event": "chose", "option": "skip", "recovery": "fail", "seq": 12, "step": "work", "trace": [{"did": "finish", "reason": "ticket 2 broke", "status": "skipped", "step": "work"}, {"by": "skip", "did": "go", "step": "work", "to": "pick"}, {"did": "reset", "step": "pick", "steps": ["pick", "work"]}, {"did": "enter", "step": "pick"}]}
checksum: "crc32:66f006ad"
