format: 2
slug: "forked"
id: "90cd7839a6ebc1df"
status: "running"
workflow: ".maestro/workflows/release.yaml"
pin: "72a725279806193d"
folder: ".maestro/runs/forked"
origin: {"seq": 4, "slug": "proved", "step": "approval"}
created_at: "2027-01-02T07:41:22Z"
updated_at: "2027-01-02T07:41:22Z"
epoch: 2
seq: 5
tick: 9
spending: {"budget": {"cost_usd": 5.0, "steps": 20}, "used": {"cost_usd": 0.25, "steps": 1}}
bases: {".": "154bdc06f58bb0a2daaa572df6e1734cd101f742"}
attempts:
  "approval": {"call": 5, "claim": "c2-9", "order": 7, "relying": ["approval"], "trees": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}, "wants": "gate"}
frames:
  ".": {"cursor": "approval", "has_cleanups": true, "last": "test", "status": "running"}
steps:
  "approval": {"call": 3, "order": 7, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "running", "type": "gate", "visits": 1}
  "baseline": {"call": 1, "ended_at": "2027-01-02T07:41:21Z", "log": "c1-2", "order": 1, "outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 1, "failed_tests": ["has a price"], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 1, "tests_known": true, "tests_passed": 0, "tests_skipped": 0, "tests_summary": "1 failed."}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "tests": {"claim": "c1-2", "counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}, "summary": "1 failed.", "tree": "33f781c4714f96b8596b6f56c65a897ca2182d46"}, "type": "script", "visits": 1}
  "build": {"call": 1, "ended_at": "2027-01-02T07:41:21Z", "order": 3, "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "stored": [["outputs", "notes"]], "type": "agent", "visits": 1}
  "test": {"call": 3, "ended_at": "2027-01-02T07:41:21Z", "log": "c1-6", "order": 5, "outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 0, "failed_tests": [], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 0, "tests_known": true, "tests_passed": 1, "tests_skipped": 0, "tests_summary": "1 passed. `has a price` passed."}, "spent": 1, "started_at": "2027-01-02T07:41:21Z", "status": "done", "tests": {"changed": {}, "claim": "c1-6", "counts": {"passed": 1}, "known": true, "named": [["passed"]], "summary": "1 passed. `has a price` passed.", "tree": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}, "type": "script", "visits": 1}
bindings:
  "test": {"order": 5, "trees": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}}
history:
- {"answers": ["=", "=154bdc06f58bb0a2daaa572df6e1734cd101f742"], "at": "2027-01-02T07:41:21Z", "chain": "0000000000000001", "epoch": 1, "event": "started", "folder": ".maestro/runs/proved", "id": "6a35171ed052ac15", "pin": "72a725279806193d", "seq": 1, "slug": "proved", "trace": [{"did": "enter", "step": "baseline"}], "workflow": ".maestro/workflows/release.yaml"}
- {"answers": ["={\"tree\": \"33f781c4714f96b8596b6f56c65a897ca2182d46\"}", "="], "at": "2027-01-02T07:41:21Z", "call": 1, "chain": "c1901e1487636796", "claim": "c1-2", "code": {".": "33f781c4714f96b8596b6f56c65a897ca2182d46 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "ran", "exit_code": 1, "observed": true, "roster": {"failed": ["has a price"], "passed": []}, "seq": 2, "step": "baseline", "tests": {"counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}}, "trace": [{"did": "finish", "status": "done", "step": "baseline"}, {"by": "next", "did": "go", "step": "baseline", "to": "build"}, {"did": "enter", "step": "build"}]}
- {"answers": ["={}", "="], "at": "2027-01-02T07:41:21Z", "chain": "be47e775f8e0bac2", "claim": "c1-4", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "completed", "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "seq": 3, "step": "build", "stored": [["outputs", "notes"]], "telemetry": {"cost_usd": 0.25}, "trace": [{"did": "finish", "status": "done", "step": "build"}, {"by": "next", "did": "go", "step": "build", "to": "test"}, {"did": "enter", "step": "test"}]}
- {"answers": ["={\"tree\": \"8d6ab0c22ec268af6fbf4cbfee2754b3192c3822\", \"changed\": {}}"], "at": "2027-01-02T07:41:21Z", "call": 3, "chain": "69fc9309de859e83", "claim": "c1-6", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "ran", "exit_code": 0, "observed": true, "seq": 4, "step": "test", "tests": {"counts": {"passed": 1}, "known": true, "named": [["passed"]]}, "trace": [{"did": "finish", "status": "done", "step": "test"}, {"by": "next", "did": "go", "step": "test", "to": "approval"}, {"did": "enter", "step": "approval"}]}
- {"at": "2027-01-02T07:41:22Z", "chain": "efb91b80c999ab40", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "epoch": 2, "event": "forked", "folder": ".maestro/runs/forked", "id": "90cd7839a6ebc1df", "origin": {"seq": 4, "slug": "proved", "step": "approval"}, "paths": {".maestro/runs/proved": ".maestro/runs/forked"}, "seq": 5, "slug": "forked"}
checksum: "crc32:9052f65d"
