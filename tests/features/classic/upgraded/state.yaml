format: 1
slug: "s"
status: "running"
workflow: "w.yaml"
pin: "ad427d335676fb81"
folder: ".maestro/runs/s"
given: {"t": "hi"}
created_at: "2026-12-31T00:53:52Z"
updated_at: "2026-12-31T03:39:15Z"
epoch: 1
seq: 3
tick: 12
attempts:
  "sub/y": {"call": 3, "claim": "c1-12", "order": 9, "settings": {"agent": "general"}, "wants": "worker"}
frames:
  ".": {"cursor": "sub", "era": 1, "inputs": {"t": "hi"}, "last": "p", "status": "running"}
  "p[l]": {"cursor": "m", "last": "m", "outputs": {"n": 3}, "status": "done"}
  "p[r]": {"cursor": "k", "last": "k", "outputs": {"exit_code": 0}, "status": "done"}
  "sub": {"cursor": "y", "era": 1, "feedback": ["10"], "last": "x", "status": "running"}
steps:
  "a": {"order": 2, "outputs": {"v": "two"}, "spent": 2, "status": "done", "type": "agent", "visits": 2}
  "g": {"chose": true, "order": 3, "outputs": {"by": "person", "choice": "go"}, "said": "1", "spent": 2, "status": "done", "type": "gate", "visits": 2}
  "p": {"branches": ["l", "r"], "order": 4, "outputs": {"results": [{"id": "l", "outputs": {"n": 3}, "status": "done"}, {"id": "r", "outputs": {"exit_code": 0}, "status": "done"}]}, "spent": 1, "status": "done", "type": "parallel", "visits": 1}
  "p[l]/m": {"order": 5, "outputs": {"n": 3}, "spent": 1, "status": "done", "type": "agent", "visits": 1}
  "p[r]/k": {"order": 6, "outputs": {"exit_code": 0}, "spent": 1, "status": "done", "type": "script", "visits": 1}
  "sub": {"order": 7, "spent": 1, "status": "running", "type": "subworkflow", "visits": 1}
  "sub/x": {"order": 8, "outputs": {"v": "z"}, "spent": 1, "status": "done", "type": "agent", "visits": 1}
  "sub/y": {"order": 9, "spent": 1, "status": "running", "type": "agent", "visits": 1}
artifacts:
  "a": {"files": {"out.md": "not hashed"}, "order": 2}
approvals:
  "g": {"files": {"out.md": "sha256:1eb32d1ee4458814f94f8b92d1bd3e06e16dca6fab43d53f700840321f27fdf4"}, "order": 3, "revision": 1}
feedback:
  "1": {"kind": "typed", "question": "Good?", "step": "g", "text": "more"}
  "10": {"kind": "failure", "step": "sub/y", "text": "boom"}
notes:
  "-1": {"at": "2026-12-31T00:53:52Z", "text": "Be brief."}
history:
- {"at": "2026-12-31T03:39:14Z", "backup": ".maestro/local/backups/run-s-1", "caveats": [{"kind": "unbound", "step": "g", "text": "`g` approved out.md, of which the classic engine kept no hash. No more work is served until a person accepts what is there now"}], "choices": [{"at": "2026-12-31T00:53:52Z", "by": "person", "input": "more", "option": "redo", "step": "g"}, {"at": "2026-12-31T00:53:52Z", "by": "person", "option": "go", "step": "g"}], "epoch": 1, "event": "upgraded", "files": {"out.md": "sha256:1eb32d1ee4458814f94f8b92d1bd3e06e16dca6fab43d53f700840321f27fdf4"}, "folder": ".maestro/runs/s", "given": {"t": "hi"}, "pin": "ad427d335676fb81", "results": ["a", "p[l]/m", "p[r]/k", "sub/x", "sub/y"], "seq": 1, "slug": "s", "snapshot": {"approvals": {"g": {"files": {"out.md": "not hashed"}, "order": 3}}, "artifacts": {"a": {"files": {"out.md": "not hashed"}, "order": 2}}, "created_at": "2026-12-31T00:53:52Z", "feedback": {"1": {"kind": "typed", "question": "Good?", "step": "g", "text": "more"}, "10": {"kind": "failure", "step": "sub/y", "text": "boom"}}, "frames": {".": {"cursor": "sub", "inputs": {"t": "hi"}, "last": "p", "status": "running"}, "p[l]": {"cursor": "m", "last": "m", "outputs": {"n": 3}, "status": "done"}, "p[r]": {"cursor": "k", "last": "k", "outputs": {"exit_code": 0}, "status": "done"}, "sub": {"cursor": "y", "feedback": ["10"], "last": "x", "status": "running"}}, "notes": {"-1": {"at": "2026-12-31T00:53:52Z", "text": "Be brief."}}, "questions": {"sub/y": {"claim": "c1-11", "kind": "fail", "order": 11, "reason": "boom", "step": "sub/y"}}, "status": "running", "steps": {"a": {"order": 2, "outputs": {"v": "two"}, "spent": 2, "status": "done", "type": "agent", "visits": 2}, "g": {"chose": true, "order": 3, "outputs": {"by": "person", "choice": "go"}, "said": "1", "spent": 2, "status": "done", "type": "gate", "visits": 2}, "p": {"branches": ["l", "r"], "order": 4, "outputs": {"results": [{"id": "l", "outputs": {"n": 3}, "status": "done"}, {"id": "r", "outputs": {"exit_code": 0}, "status": "done"}]}, "spent": 1, "status": "done", "type": "parallel", "visits": 1}, "p[l]/m": {"order": 5, "outputs": {"n": 3}, "spent": 1, "status": "done", "type": "agent", "visits": 1}, "p[r]/k": {"order": 6, "outputs": {"exit_code": 0}, "spent": 1, "status": "done", "type": "script", "visits": 1}, "sub": {"order": 7, "spent": 1, "status": "running", "type": "subworkflow", "visits": 1}, "sub/x": {"order": 8, "outputs": {"v": "z"}, "spent": 1, "status": "done", "type": "agent", "visits": 1}, "sub/y": {"order": 9, "reason": "boom", "spent": 1, "status": "failed", "type": "agent", "visits": 1}}, "tick": 11}, "sources": {".maestro/runs/s/state.yaml": "sha256:356f9006a4e13d6bc76bdc41016d2d4922b05daa8984259f4af9b7a9ffae57f7", "c.yaml": "sha256:a3d465c19f71f5906dec432b02881db4a07c69743d289f3eb635d6b1e123d18e", "w.yaml": "sha256:b60bc3f5d875cd2333d7bbd3b016b47b187b9daa05ec0c1e75b7ebb6a74c8d5d"}, "trace": [{"by": "changed", "did": "ask", "reason": "out.md may have changed after `g` approved it: the classic engine kept no hash", "step": "g"}], "workflow": "w.yaml"}
- {"at": "2026-12-31T03:39:15Z", "by": "person", "claim": "c1-3-changed1", "event": "chose", "files": {"out.md": "sha256:1eb32d1ee4458814f94f8b92d1bd3e06e16dca6fab43d53f700840321f27fdf4"}, "option": "accept", "recovery": "changed", "seq": 2, "step": "g"}
- {"at": "2026-12-31T03:39:15Z", "by": "person", "claim": "c1-11", "event": "chose", "option": "retry", "recovery": "fail", "seq": 3, "step": "sub/y"}
checksum: "crc32:bab90e2d"
