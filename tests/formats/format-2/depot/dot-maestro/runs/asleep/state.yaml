format: 2
slug: "asleep"
id: "1f87cab591fe3313"
status: "running"
workflow: ".maestro/workflows/release.yaml"
pin: "72a725279806193d"
folder: ".maestro/runs/asleep"
created_at: "2027-01-02T07:41:21Z"
updated_at: "2027-01-02T07:41:22Z"
epoch: 1
seq: 6
tick: 10
spending: {"budget": {"cost_usd": 5.0, "steps": 20}, "used": {"cost_usd": 0.25, "steps": 1, "time": 1}}
bases: {".": "154bdc06f58bb0a2daaa572df6e1734cd101f742"}
attempts:
  "deployed": {"call": 6, "claim": "c1-10", "order": 9, "sleep": {"signal": "deployed", "since": "2027-01-02T07:41:22Z"}, "wants": "wait"}
frames:
  ".": {"cursor": "deployed", "era": 1, "has_cleanups": true, "last": "approval", "status": "running"}
steps:
  "approval": {"call": 3, "chose": true, "ended_at": "2027-01-02T07:41:22Z", "order": 7, "outputs": {"by": "person", "choice": "approve"}, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "done", "type": "gate", "visits": 1, "votes": [{"option": "approve", "seq": 5, "subject": "sha256:e16a890d35a39618d17bf7069642905a8bbb6e84a4df6d3208135c4ca35caf3c", "via": "relayed", "who": "owner@example.invalid"}, {"option": "approve", "seq": 6, "subject": "sha256:e16a890d35a39618d17bf7069642905a8bbb6e84a4df6d3208135c4ca35caf3c", "via": "relayed", "who": "second@example.invalid"}]}
  "baseline": {"call": 1, "ended_at": "2027-01-02T07:41:21Z", "log": "c1-2", "order": 1, "outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 1, "failed_tests": ["has a price"], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 1, "tests_known": true, "tests_passed": 0, "tests_skipped": 0, "tests_summary": "1 failed."}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "tests": {"claim": "c1-2", "counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}, "summary": "1 failed.", "tree": "33f781c4714f96b8596b6f56c65a897ca2182d46"}, "type": "script", "visits": 1}
  "build": {"call": 1, "ended_at": "2027-01-02T07:41:21Z", "order": 3, "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "stored": [["outputs", "notes"]], "type": "agent", "visits": 1}
  "deployed": {"call": 6, "era": 1, "order": 9, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "running", "type": "wait", "visits": 1}
  "test": {"call": 3, "ended_at": "2027-01-02T07:41:22Z", "log": "c1-6", "order": 5, "outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 0, "failed_tests": [], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 0, "tests_known": true, "tests_passed": 1, "tests_skipped": 0, "tests_summary": "1 passed. `has a price` passed."}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "tests": {"changed": {}, "claim": "c1-6", "counts": {"passed": 1}, "known": true, "named": [["passed"]], "summary": "1 passed. `has a price` passed.", "tree": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}, "type": "script", "visits": 1}
bindings:
  "approval": {"order": 7, "trees": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}}
  "test": {"order": 5, "trees": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}}
history:
- {"answers": ["=", "=154bdc06f58bb0a2daaa572df6e1734cd101f742"], "at": "2027-01-02T07:41:21Z", "chain": "0000000000000001", "epoch": 1, "event": "started", "folder": ".maestro/runs/asleep", "id": "1f87cab591fe3313", "pin": "72a725279806193d", "seq": 1, "slug": "asleep", "trace": [{"did": "enter", "step": "baseline"}], "workflow": ".maestro/workflows/release.yaml"}
- {"answers": ["={\"tree\": \"33f781c4714f96b8596b6f56c65a897ca2182d46\"}", "="], "at": "2027-01-02T07:41:21Z", "call": 1, "chain": "fc1efaf997ea67a8", "claim": "c1-2", "code": {".": "33f781c4714f96b8596b6f56c65a897ca2182d46 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "ran", "exit_code": 1, "observed": true, "roster": {"failed": ["has a price"], "passed": []}, "seq": 2, "step": "baseline", "tests": {"counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}}, "trace": [{"did": "finish", "status": "done", "step": "baseline"}, {"by": "next", "did": "go", "step": "baseline", "to": "build"}, {"did": "enter", "step": "build"}]}
- {"answers": ["={}", "="], "at": "2027-01-02T07:41:21Z", "chain": "1d94b365ab56bc17", "claim": "c1-4", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "completed", "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "seq": 3, "step": "build", "stored": [["outputs", "notes"]], "telemetry": {"cost_usd": 0.25}, "trace": [{"did": "finish", "status": "done", "step": "build"}, {"by": "next", "did": "go", "step": "build", "to": "test"}, {"did": "enter", "step": "test"}]}
- {"answers": ["={\"tree\": \"8d6ab0c22ec268af6fbf4cbfee2754b3192c3822\", \"changed\": {}}"], "at": "2027-01-02T07:41:22Z", "call": 3, "chain": "1c63af391d7e9e1b", "claim": "c1-6", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "ran", "exit_code": 0, "observed": true, "seq": 4, "step": "test", "tests": {"counts": {"passed": 1}, "known": true, "named": [["passed"]]}, "trace": [{"did": "finish", "status": "done", "step": "test"}, {"by": "next", "did": "go", "step": "test", "to": "approval"}, {"did": "enter", "step": "approval"}]}
- {"at": "2027-01-02T07:41:22Z", "awaits_votes": 1, "by": "person", "chain": "1af0ba1b4328ab87", "claim": "c1-8", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "chose", "option": "approve", "seq": 5, "step": "approval", "subject": "sha256:e16a890d35a39618d17bf7069642905a8bbb6e84a4df6d3208135c4ca35caf3c", "via": "relayed", "who": "owner@example.invalid"}
- {"at": "2027-01-02T07:41:22Z", "by": "person", "chain": "351675ffa87d75f2", "claim": "c1-8", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "chose", "option": "approve", "seq": 6, "step": "approval", "subject": "sha256:e16a890d35a39618d17bf7069642905a8bbb6e84a4df6d3208135c4ca35caf3c", "trace": [{"did": "finish", "status": "done", "step": "approval"}, {"by": "options", "did": "go", "step": "approval", "to": "deployed"}, {"did": "enter", "step": "deployed"}, {"did": "sleep", "reason": "the signal `deployed`", "step": "deployed"}], "via": "relayed", "who": "second@example.invalid"}
checksum: "crc32:a08279ff"
