format: 1
slug: "s"
status: "running"
workflow: "w.yaml"
pin: "333f4f41a195bdab"
folder: ".maestro/runs/s"
created_at: "2027-01-01T06:02:13Z"
updated_at: "2027-01-01T06:02:13Z"
epoch: 1
seq: 2
tick: 4
attempts:
  "a": {"artifacts": ["crlf.md"], "call": 2, "claim": "c1-4", "order": 3, "settings": {"agent": "general"}, "wants": "worker"}
frames:
  ".": {"cursor": "a", "era": 1, "last": "g", "status": "running"}
steps:
  "a": {"baseline": {"crlf.md": "sha256:6f4792b265fe72790b344fd3ef5294701d9d087bed9fce815c0f4bbad6d2ed87"}, "call": 2, "era": 1, "order": 3, "spent": 1, "started_at": "2027-01-01T06:02:13Z", "status": "running", "type": "agent", "visits": 1}
  "g": {"call": 1, "chose": true, "ended_at": "2027-01-01T06:02:13Z", "order": 1, "outputs": {"by": "person", "choice": "ok"}, "spent": 1, "started_at": "2027-01-01T06:02:13Z", "status": "done", "type": "gate", "visits": 1}
approvals:
  "g": {"files": {"crlf.md": "sha256:6f4792b265fe72790b344fd3ef5294701d9d087bed9fce815c0f4bbad6d2ed87", "specs/": "sha256:75b670b88c735b7b9a53fca0422f486abc3b73ad20b41363f5fd8c005ab6903e"}, "order": 1}
history:
- {"at": "2027-01-01T06:02:13Z", "epoch": 1, "event": "started", "folder": ".maestro/runs/s", "pin": "333f4f41a195bdab", "seq": 1, "slug": "s", "trace": [{"did": "enter", "step": "g"}], "workflow": "w.yaml"}
- {"at": "2027-01-01T06:02:13Z", "by": "person", "claim": "c1-2", "event": "chose", "files": {"crlf.md": "sha256:6f4792b265fe72790b344fd3ef5294701d9d087bed9fce815c0f4bbad6d2ed87", "specs/": "sha256:75b670b88c735b7b9a53fca0422f486abc3b73ad20b41363f5fd8c005ab6903e"}, "option": "ok", "seq": 2, "step": "g", "trace": [{"did": "finish", "status": "done", "step": "g"}, {"by": "options", "did": "go", "step": "g", "to": "a"}, {"did": "enter", "step": "a"}]}
checksum: "crc32:1cf910ec"
