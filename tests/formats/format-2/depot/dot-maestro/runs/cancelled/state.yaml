format: 2
slug: "cancelled"
id: "7a2a5fe40abd7c6b"
status: "cancelled"
workflow: ".maestro/workflows/release.yaml"
pin: "72a725279806193d"
folder: ".maestro/runs/cancelled"
created_at: "2027-01-02T07:41:22Z"
updated_at: "2027-01-02T07:41:22Z"
epoch: 1
seq: 7
tick: 10
spending: {"budget": {"cost_usd": 5.0, "steps": 20}, "used": {"cost_usd": 0.25, "steps": 1}}
bases: {".": "154bdc06f58bb0a2daaa572df6e1734cd101f742"}
frames:
  ".": {"cursor": "approval", "ending": {"cleaning": true, "reason": "a person cancelled the run", "status": "cancelled"}, "has_cleanups": true, "last": "approval", "reason": "a person cancelled the run", "status": "cancelled"}
steps:
  "approval": {"call": 3, "ended_at": "2027-01-02T07:41:22Z", "order": 7, "reason": "the run was cancelled", "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "cancelled", "type": "gate", "visits": 1, "votes": [{"option": "approve", "seq": 5, "subject": "sha256:c711b96544186c3a1d5a223886dbca92bbd576177443691eeba42a2dc512422f", "via": "relayed", "who": "owner@example.invalid"}]}
  "baseline": {"call": 1, "ended_at": "2027-01-02T07:41:22Z", "log": "c1-2", "order": 1, "outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 1, "failed_tests": ["has a price"], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 1, "tests_known": true, "tests_passed": 0, "tests_skipped": 0, "tests_summary": "1 failed."}, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "done", "tests": {"claim": "c1-2", "counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}, "summary": "1 failed.", "tree": "33f781c4714f96b8596b6f56c65a897ca2182d46"}, "type": "script", "visits": 1}
  "build": {"call": 1, "ended_at": "2027-01-02T07:41:22Z", "order": 3, "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "done", "stored": [["outputs", "notes"]], "type": "agent", "visits": 1}
  "test": {"call": 3, "ended_at": "2027-01-02T07:41:22Z", "log": "c1-6", "order": 5, "outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 0, "failed_tests": [], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 0, "tests_known": true, "tests_passed": 1, "tests_skipped": 0, "tests_summary": "1 passed. `has a price` passed."}, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "done", "tests": {"changed": {}, "claim": "c1-6", "counts": {"passed": 1}, "known": true, "named": [["passed"]], "summary": "1 passed. `has a price` passed.", "tree": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}, "type": "script", "visits": 1}
  "tidy": {"call": 6, "ended_at": "2027-01-02T07:41:22Z", "log": "c1-10", "order": 9, "outputs": {"exit_code": 0}, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "done", "type": "script", "visits": 1}
bindings:
  "test": {"order": 5, "trees": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}}
history:
- {"answers": ["=", "=154bdc06f58bb0a2daaa572df6e1734cd101f742"], "at": "2027-01-02T07:41:22Z", "chain": "0000000000000001", "epoch": 1, "event": "started", "folder": ".maestro/runs/cancelled", "id": "7a2a5fe40abd7c6b", "pin": "72a725279806193d", "seq": 1, "slug": "cancelled", "trace": [{"did": "enter", "step": "baseline"}], "workflow": ".maestro/workflows/release.yaml"}
- {"answers": ["={\"tree\": \"33f781c4714f96b8596b6f56c65a897ca2182d46\"}", "="], "at": "2027-01-02T07:41:22Z", "call": 1, "chain": "cac792ff9e5b6a73", "claim": "c1-2", "code": {".": "33f781c4714f96b8596b6f56c65a897ca2182d46 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "ran", "exit_code": 1, "observed": true, "roster": {"failed": ["has a price"], "passed": []}, "seq": 2, "step": "baseline", "tests": {"counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}}, "trace": [{"did": "finish", "status": "done", "step": "baseline"}, {"by": "next", "did": "go", "step": "baseline", "to": "build"}, {"did": "enter", "step": "build"}]}
- {"answers": ["={}", "="], "at": "2027-01-02T07:41:22Z", "chain": "ea25d5523ff7bbe2", "claim": "c1-4", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "completed", "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "seq": 3, "step": "build", "stored": [["outputs", "notes"]], "telemetry": {"cost_usd": 0.25}, "trace": [{"did": "finish", "status": "done", "step": "build"}, {"by": "next", "did": "go", "step": "build", "to": "test"}, {"did": "enter", "step": "test"}]}
- {"answers": ["={\"tree\": \"8d6ab0c22ec268af6fbf4cbfee2754b3192c3822\", \"changed\": {}}"], "at": "2027-01-02T07:41:22Z", "call": 3, "chain": "7cba2677d2ff9e7d", "claim": "c1-6", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "ran", "exit_code": 0, "observed": true, "seq": 4, "step": "test", "tests": {"counts": {"passed": 1}, "known": true, "named": [["passed"]]}, "trace": [{"did": "finish", "status": "done", "step": "test"}, {"by": "next", "did": "go", "step": "test", "to": "approval"}, {"did": "enter", "step": "approval"}]}
- {"at": "2027-01-02T07:41:22Z", "awaits_votes": 1, "by": "person", "chain": "df02470dab73abc3", "claim": "c1-8", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "chose", "option": "approve", "seq": 5, "step": "approval", "subject": "sha256:c711b96544186c3a1d5a223886dbca92bbd576177443691eeba42a2dc512422f", "via": "relayed", "who": "owner@example.invalid"}
- {"at": "2027-01-02T07:41:22Z", "chain": "f9eae59ccb1c75b4", "event": "cancelled", "seq": 6, "trace": [{"did": "cancel", "reason": "the run was cancelled", "step": "approval"}, {"did": "clean", "reason": "a person cancelled the run", "status": "cancelled", "step": "."}, {"did": "enter", "step": "tidy"}]}
- {"at": "2027-01-02T07:41:22Z", "call": 6, "chain": "fa5755a5cf085b16", "claim": "c1-10", "event": "ran", "exit_code": 0, "observed": true, "seq": 7, "step": "tidy", "trace": [{"did": "finish", "status": "done", "step": "tidy"}, {"by": "next", "did": "go", "step": "tidy", "to": "end"}, {"did": "close", "status": "cancelled", "step": "."}]}
checksum: "crc32:dd3379f0"
