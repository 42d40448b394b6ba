format: 2
slug: "midway"
id: "49036fa335aa322d"
status: "running"
workflow: ".maestro/workflows/ship.yaml"
pin: "c08af2b04cd63bd1"
folder: ".maestro/runs/midway"
given: {"ticket": "T-1"}
created_at: "2027-01-02T07:41:21Z"
updated_at: "2027-01-02T07:41:21Z"
epoch: 1
seq: 16
tick: 32
attempts:
  "build[till]/part/code": {"call": 15, "claim": "c1-32", "failures": 1, "order": 29, "settings": {"agent": "general"}, "wants": "worker"}
frames:
  ".": {"carry": 12, "cursor": "build", "era": 2, "inputs": {"parts": ["cart", "till"], "ticket": "T-1"}, "last": "approval", "status": "running"}
  "build[cart]": {"cursor": "part", "item": "cart", "last": "part", "outputs": {"findings": ""}, "status": "done"}
  "build[cart]/part": {"cursor": "review", "inputs": {"name": "cart"}, "last": "review", "outputs": {"findings": ""}, "status": "done"}
  "build[till]": {"cursor": "part", "item": "till", "status": "running"}
  "build[till]/part": {"carry": 28, "cursor": "code", "feedback": ["31"], "inputs": {"name": "till"}, "last": "review", "status": "running"}
steps:
  "approval": {"call": 7, "chose": true, "ended_at": "2027-01-02T07:41:21Z", "era": 1, "order": 16, "outputs": {"by": "person", "choice": "approve"}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "type": "gate", "visits": 2, "votes": [{"option": "approve", "seq": 9, "via": "relayed", "who": "owner@example.invalid"}]}
  "build": {"branches": ["cart", "till"], "call": 9, "era": 2, "iterates": true, "order": 18, "running": 1, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "running", "type": "parallel", "visits": 1}
  "build[cart]/part": {"call": 9, "ended_at": "2027-01-02T07:41:21Z", "order": 19, "outputs": {"findings": ""}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "type": "subworkflow", "visits": 1}
  "build[cart]/part/code": {"call": 9, "ended_at": "2027-01-02T07:41:21Z", "order": 20, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "type": "agent", "visits": 1}
  "build[cart]/part/review": {"call": 11, "chose": true, "ended_at": "2027-01-02T07:41:21Z", "order": 25, "outputs": {"blocking": false, "findings": ""}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "type": "agent", "visits": 1}
  "build[till]/part": {"call": 9, "order": 22, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "running", "type": "subworkflow", "visits": 1}
  "build[till]/part/code": {"call": 14, "order": 29, "previous": {"status": "done"}, "spent": 2, "started_at": "2027-01-02T07:41:21Z", "status": "running", "type": "agent", "visits": 2}
  "build[till]/part/review": {"call": 13, "ended_at": "2027-01-02T07:41:21Z", "order": 27, "previous": {"carried": 28, "outputs": {"blocking": true, "findings": "It rounds twice."}, "status": "done"}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "pending", "type": "agent", "visits": 1}
  "intake": {"call": 1, "ended_at": "2027-01-02T07:41:21Z", "order": 1, "outputs": {"all_accepted": false, "assumption_count": 0, "confirmed_count": 3, "context_path": ".maestro/runs/midway/intake.json", "deferred_count": 0, "direction_accepted": false, "raised_count": 1, "summary": "- Storage: PostgreSQL (accepted-proposal)\n- Scope: Refunds. (user-answer)\n- Taxes?: Taxes? (user-raised)"}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "type": "interview", "visits": 1}
  "plan": {"call": 6, "ended_at": "2027-01-02T07:41:21Z", "era": 1, "log": "c1-15", "order": 13, "outputs": {"none": null, "numbers": [1.0e-07, -3, 100000000000000000000], "risky": false, "size": 3, "texts": ["yes", "1.10", "", "é😀\u2028", "two\nlines"]}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "type": "agent", "visits": 2}
artifacts:
  "intake": {"files": {".maestro/runs/midway/intake.json": "sha256:93b3e7f6cababd89d2bf47f1cfcea6c6a2f6a9f3c34c9e1303bd34cf24309ea7"}, "order": 1}
  "plan": {"before": {".maestro/runs/midway/plan.md": "sha256:d901302ec7f7cbcad7052c8150054879d7e5b2ef7801c01b696e91096cf7761a"}, "files": {".maestro/runs/midway/plan.md": "sha256:3ad76e7b4a486d3171cc2c691134afedf91fc2bf44dfca55e29bdc4297262deb"}, "order": 13}
approvals:
  "approval": {"files": {".maestro/runs/midway/plan.md": "sha256:3ad76e7b4a486d3171cc2c691134afedf91fc2bf44dfca55e29bdc4297262deb"}, "order": 16}
feedback:
  "12": {"kind": "typed", "question": "Go on? - Storage: PostgreSQL (accepted-proposal)\n- Scope: Refunds. (user-answer)\n- Taxes?: Taxes? (user-raised)", "step": "approval", "text": "Smaller, please."}
  "31": {"kind": "failure", "step": "build[till]/part/code", "text": "The worker timed out."}
decisions:
  "3": {"entry": {"answer": "PostgreSQL", "confirmed_at": "2027-01-02T07:41:21Z", "id": "store", "kind": "decision", "question": "Where do carts live?", "source": "accepted-proposal", "title": "Storage"}, "file": ".maestro/runs/midway/intake.json", "order": 1}
  "5": {"entry": {"answer": "Refunds.", "confirmed_at": "2027-01-02T07:41:21Z", "id": "scope", "kind": "decision", "question": "What is left out?", "source": "user-answer", "title": "Scope"}, "file": ".maestro/runs/midway/intake.json", "order": 1}
  "6": {"entry": {"answer": "Taxes?", "confirmed_at": "2027-01-02T07:41:21Z", "id": "raised-3-1", "question": "Raised by the person.", "source": "user-raised", "title": "Taxes?"}, "file": ".maestro/runs/midway/intake.json", "order": 1}
frozen:
  "memory": {"texts": {"api": "# The API\n\nA person wrote this line.\n\n- retry: Retry on 503."}}
notes:
  "10": {"at": "2027-01-02T07:41:21Z", "text": "Keep the old till working."}
history:
- {"at": "2027-01-02T07:41:21Z", "chain": "0000000000000001", "epoch": 1, "event": "started", "files": {".maestro/runs/midway/intake.json": "missing"}, "folder": ".maestro/runs/midway", "given": {"ticket": "T-1"}, "id": "49036fa335aa322d", "memory": {"api": "# The API\n\nA person wrote this line.\n\n- retry: Retry on 503."}, "pin": "0163d6f2d82a3cdf", "seq": 1, "slug": "midway", "trace": [{"did": "enter", "step": "intake"}], "workflow": ".maestro/workflows/ship.yaml"}
- {"at": "2027-01-02T07:41:21Z", "chain": "5dc93c7961a78dad", "claim": "c1-2", "event": "decided", "files": {".maestro/runs/midway/intake.json": "sha256:69c54542ff893e5df7f99ba9d5cca211899d1c3e2f6703c398c4fca8552486cb"}, "responses": {"store": {"accept": true}}, "seq": 2, "step": "intake", "who": "owner@example.invalid"}
- {"at": "2027-01-02T07:41:21Z", "chain": "e4775fd778a65f52", "claim": "c1-4", "event": "decided", "files": {".maestro/runs/midway/intake.json": "sha256:6da7b67eb65a3fbd6094a26c229f1e8e01185249b12f47607b30549e2f7d7bb0", ".maestro/runs/midway/plan.md": "missing"}, "raised": ["Taxes?"], "responses": {"scope": {"answer": "Refunds."}}, "seq": 3, "step": "intake", "trace": [{"did": "finish", "status": "done", "step": "intake"}, {"by": "next", "did": "go", "step": "intake", "to": "plan"}, {"did": "enter", "step": "plan"}], "who": "owner@example.invalid"}
- {"at": "2027-01-02T07:41:21Z", "chain": "046e9e817c69a4c3", "claim": "c1-8", "event": "completed", "files": {".maestro/runs/midway/plan.md": "sha256:d901302ec7f7cbcad7052c8150054879d7e5b2ef7801c01b696e91096cf7761a"}, "outputs": {"none": null, "numbers": [1.0e-07, -3, 100000000000000000000], "risky": "no", "size": 3, "texts": ["yes", "1.10", "", "é😀\u2028", "two\nlines"]}, "seq": 4, "step": "plan", "telemetry": {"cost_usd": 0.02, "input_tokens": 900}, "trace": [{"did": "check", "step": "plan"}]}
- {"at": "2027-01-02T07:41:21Z", "call": 4, "chain": "6cab9062908c8f7b", "check": true, "claim": "c1-9", "event": "ran", "exit_code": 0, "files": {".maestro/runs/midway/plan.md": "sha256:d901302ec7f7cbcad7052c8150054879d7e5b2ef7801c01b696e91096cf7761a"}, "observed": true, "seq": 5, "step": "plan", "trace": [{"did": "finish", "status": "done", "step": "plan"}, {"by": "next", "did": "go", "step": "plan", "to": "approval"}, {"did": "enter", "step": "approval"}]}
- {"at": "2027-01-02T07:41:21Z", "by": "person", "chain": "15ca7c64d543846c", "claim": "c1-11", "event": "chose", "files": {".maestro/runs/midway/plan.md": "sha256:d901302ec7f7cbcad7052c8150054879d7e5b2ef7801c01b696e91096cf7761a"}, "input": "Smaller, please.", "option": "revise", "seq": 6, "step": "approval", "trace": [{"did": "finish", "status": "done", "step": "approval"}, {"by": "options", "did": "go", "step": "approval", "to": "plan"}, {"did": "reset", "step": "plan", "steps": ["plan", "approval"]}, {"did": "enter", "step": "plan"}], "via": "relayed", "who": "owner@example.invalid"}
- {"at": "2027-01-02T07:41:21Z", "chain": "6f8ef308bfa7ae1c", "claim": "c1-14", "event": "completed", "files": {".maestro/runs/midway/plan.md": "sha256:3ad76e7b4a486d3171cc2c691134afedf91fc2bf44dfca55e29bdc4297262deb"}, "outputs": {"none": null, "numbers": [1.0e-07, -3, 100000000000000000000], "risky": "no", "size": 3, "texts": ["yes", "1.10", "", "é😀\u2028", "two\nlines"]}, "seq": 7, "step": "plan", "telemetry": {"cost_usd": 0.02, "input_tokens": 900}, "trace": [{"did": "check", "step": "plan"}]}
- {"at": "2027-01-02T07:41:21Z", "call": 7, "chain": "845834240c7791e1", "check": true, "claim": "c1-15", "event": "ran", "exit_code": 0, "files": {".maestro/runs/midway/plan.md": "sha256:3ad76e7b4a486d3171cc2c691134afedf91fc2bf44dfca55e29bdc4297262deb"}, "observed": true, "seq": 8, "step": "plan", "trace": [{"did": "finish", "status": "done", "step": "plan"}, {"by": "next", "did": "go", "step": "plan", "to": "approval"}, {"did": "enter", "step": "approval"}]}
- {"at": "2027-01-02T07:41:21Z", "by": "person", "chain": "4734258661a3855a", "claim": "c1-17", "event": "chose", "files": {".maestro/runs/midway/plan.md": "sha256:3ad76e7b4a486d3171cc2c691134afedf91fc2bf44dfca55e29bdc4297262deb"}, "option": "approve", "seq": 9, "step": "approval", "trace": [{"did": "finish", "status": "done", "step": "approval"}, {"by": "options", "did": "go", "step": "approval", "to": "build"}, {"did": "enter", "step": "build"}, {"did": "enter", "step": "build[cart]/part"}, {"did": "enter", "step": "build[cart]/part/code"}, {"did": "enter", "step": "build[till]/part"}, {"did": "enter", "step": "build[till]/part/code"}], "via": "relayed", "who": "owner@example.invalid"}
- {"at": "2027-01-02T07:41:21Z", "chain": "aad09d77bd4dd1ec", "event": "noted", "seq": 10, "text": "Keep the old till working."}
- {"at": "2027-01-02T07:41:21Z", "chain": "e92b5d3c70ab23e7", "claim": "c1-21", "event": "completed", "seq": 11, "step": "build[cart]/part/code", "trace": [{"did": "finish", "status": "done", "step": "build[cart]/part/code"}, {"by": "next", "did": "go", "step": "build[cart]/part/code", "to": "review"}, {"did": "enter", "step": "build[cart]/part/review"}]}
- {"at": "2027-01-02T07:41:21Z", "chain": "8abaeebdf8056ae0", "claim": "c1-26", "event": "completed", "outputs": {"blocking": false, "findings": ""}, "seq": 12, "step": "build[cart]/part/review", "trace": [{"did": "finish", "status": "done", "step": "build[cart]/part/review"}, {"by": "routes", "did": "go", "route": 2, "step": "build[cart]/part/review", "to": "end", "values": {"steps.review.outputs.blocking": "false"}}, {"did": "close", "status": "done", "step": "build[cart]/part"}, {"did": "finish", "status": "done", "step": "build[cart]/part"}, {"by": "next", "did": "go", "step": "build[cart]/part", "to": "end"}, {"did": "close", "status": "done", "step": "build[cart]"}]}
- {"at": "2027-01-02T07:41:21Z", "chain": "5f95f5a3a1a7d1bd", "claim": "c1-24", "event": "completed", "seq": 13, "step": "build[till]/part/code", "trace": [{"did": "finish", "status": "done", "step": "build[till]/part/code"}, {"by": "next", "did": "go", "step": "build[till]/part/code", "to": "review"}, {"did": "enter", "step": "build[till]/part/review"}]}
- {"at": "2027-01-02T07:41:21Z", "chain": "be1f3d724ba96b42", "claim": "c1-28", "event": "completed", "outputs": {"blocking": true, "findings": "It rounds twice."}, "seq": 14, "step": "build[till]/part/review", "trace": [{"did": "finish", "status": "done", "step": "build[till]/part/review"}, {"by": "routes", "did": "go", "route": 1, "step": "build[till]/part/review", "to": "code", "values": {"steps.review.outputs.blocking": "true"}}, {"did": "reset", "step": "build[till]/part/code", "steps": ["code", "review"]}, {"did": "enter", "step": "build[till]/part/code"}]}
- {"at": "2027-01-02T07:41:21Z", "chain": "a5060a08181db178", "claim": "c1-30", "event": "failed", "reason": "The worker timed out.", "seq": 15, "step": "build[till]/part/code", "trace": [{"did": "retry", "reason": "The worker timed out.", "step": "build[till]/part/code"}]}
- {"at": "2027-01-02T07:41:21Z", "chain": "fa27335e85075100", "event": "rebased", "given": {"ticket": "T-1"}, "pin": "c08af2b04cd63bd1", "seq": 16, "workflow": ".maestro/workflows/ship.yaml"}
checksum: "crc32:05f18a87"
