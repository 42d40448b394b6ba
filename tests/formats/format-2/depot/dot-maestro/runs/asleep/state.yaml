format: 2
slug: "asleep"
id: "40cf655f6afa0f2d"
status: "running"
workflow: ".maestro/workflows/release.yaml"
pin: "72a725279806193d"
folder: ".maestro/runs/asleep"
created_at: "2027-01-02T05:33:04Z"
updated_at: "2027-01-02T05:33:05Z"
epoch: 1
seq: 6
tick: 10
spending: {"budget": {"cost_usd": 5.0, "steps": 20}, "used": {"cost_usd": 0.25, "steps": 1}}
bases: {".": "760df7b9d91e5e15652431c587003fe1d2caf7fa"}
attempts:
  "deployed": {"call": 6, "claim": "c1-10", "order": 9, "sleep": {"signal": "deployed", "since": "2027-01-02T05:33:05Z"}, "wants": "wait"}
frames:
  ".": {"cursor": "deployed", "era": 1, "has_cleanups": true, "last": "approval", "status": "running"}
steps:
  "approval": {"call": 3, "chose": true, "ended_at": "2027-01-02T05:33:05Z", "order": 7, "outputs": {"by": "person", "choice": "approve"}, "spent": 1, "started_at": "2027-01-02T05:33:04Z", "status": "done", "type": "gate", "visits": 1, "votes": [{"option": "approve", "seq": 5, "subject": "sha256:d13b49e00bb786e8bebe0dbc98c9786342dbd6ab9493f45c339e775f7a0e7369", "via": "relayed", "who": "owner@example.invalid"}, {"option": "approve", "seq": 6, "subject": "sha256:d13b49e00bb786e8bebe0dbc98c9786342dbd6ab9493f45c339e775f7a0e7369", "via": "relayed", "who": "second@example.invalid"}]}
  "baseline": {"call": 1, "ended_at": "2027-01-02T05:33:04Z", "log": "c1-2", "order": 1, "outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 1, "failed_tests": ["has a price"], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 1, "tests_known": true, "tests_passed": 0, "tests_skipped": 0, "tests_summary": "1 failed."}, "spent": 1, "started_at": "2027-01-02T05:33:04Z", "status": "done", "tests": {"claim": "c1-2", "counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}, "summary": "1 failed.", "tree": "33f781c4714f96b8596b6f56c65a897ca2182d46"}, "type": "script", "visits": 1}
  "build": {"call": 1, "ended_at": "2027-01-02T05:33:04Z", "order": 3, "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "spent": 1, "started_at": "2027-01-02T05:33:04Z", "status": "done", "stored": [["outputs", "notes"]], "type": "agent", "visits": 1}
  "deployed": {"call": 6, "era": 1, "order": 9, "spent": 1, "started_at": "2027-01-02T05:33:05Z", "status": "running", "type": "wait", "visits": 1}
  "test": {"call": 3, "ended_at": "2027-01-02T05:33:04Z", "log": "c1-6", "order": 5, "outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 0, "failed_tests": [], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 0, "tests_known": true, "tests_passed": 1, "tests_skipped": 0, "tests_summary": "1 passed. `has a price` passed."}, "spent": 1, "started_at": "2027-01-02T05:33:04Z", "status": "done", "tests": {"changed": {}, "claim": "c1-6", "counts": {"passed": 1}, "known": true, "named": [["passed"]], "summary": "1 passed. `has a price` passed.", "tree": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}, "type": "script", "visits": 1}
bindings:
  "approval": {"order": 7, "trees": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}}
  "test": {"order": 5, "trees": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}}
history:
- {"answers": ["=", "=760df7b9d91e5e15652431c587003fe1d2caf7fa"], "at": "2027-01-02T05:33:04Z", "chain": "0000000000000001", "epoch": 1, "event": "started", "folder": ".maestro/runs/asleep", "id": "40cf655f6afa0f2d", "pin": "72a725279806193d", "seq": 1, "slug": "asleep", "trace": [{"did": "enter", "step": "baseline"}], "workflow": ".maestro/workflows/release.yaml"}
- {"answers": ["={\"tree\": \"33f781c4714f96b8596b6f56c65a897ca2182d46\"}", "="], "at": "2027-01-02T05:33:04Z", "call": 1, "chain": "f8645cc66c1e67c2", "claim": "c1-2", "code": {".": "33f781c4714f96b8596b6f56c65a897ca2182d46 760df7b9d91e5e15652431c587003fe1d2caf7fa"}, "event": "ran", "exit_code": 1, "observed": true, "roster": {"failed": ["has a price"], "passed": []}, "seq": 2, "step": "baseline", "tests": {"counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}}, "trace": [{"did": "finish", "status": "done", "step": "baseline"}, {"by": "next", "did": "go", "step": "baseline", "to": "build"}, {"did": "enter", "step": "build"}]}
- {"answers": ["={}", "="], "at": "2027-01-02T05:33:04Z", "chain": "f6a725c7fda7bb3d", "claim": "c1-4", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 760df7b9d91e5e15652431c587003fe1d2caf7fa"}, "event": "completed", "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "seq": 3, "step": "build", "stored": [["outputs", "notes"]], "telemetry": {"cost_usd": 0.25}, "trace": [{"did": "finish", "status": "done", "step": "build"}, {"by": "next", "did": "go", "step": "build", "to": "test"}, {"did": "enter", "step": "test"}]}
- {"answers": ["={\"tree\": \"8d6ab0c22ec268af6fbf4cbfee2754b3192c3822\", \"changed\": {}}"], "at": "2027-01-02T05:33:04Z", "call": 3, "chain": "a27cce16c1e89e6d", "claim": "c1-6", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 760df7b9d91e5e15652431c587003fe1d2caf7fa"}, "event": "ran", "exit_code": 0, "observed": true, "seq": 4, "step": "test", "tests": {"counts": {"passed": 1}, "known": true, "named": [["passed"]]}, "trace": [{"did": "finish", "status": "done", "step": "test"}, {"by": "next", "did": "go", "step": "test", "to": "approval"}, {"did": "enter", "step": "approval"}]}
- {"at": "2027-01-02T05:33:04Z", "awaits_votes": 1, "by": "person", "chain": "87ea24d83418ab76", "claim": "c1-8", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 760df7b9d91e5e15652431c587003fe1d2caf7fa"}, "event": "chose", "option": "approve", "seq": 5, "step": "approval", "subject": "sha256:d13b49e00bb786e8bebe0dbc98c9786342dbd6ab9493f45c339e775f7a0e7369", "via": "relayed", "who": "owner@example.invalid"}
- {"at": "2027-01-02T05:33:05Z", "by": "person", "chain": "f60531dd465875e7", "claim": "c1-8", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 760df7b9d91e5e15652431c587003fe1d2caf7fa"}, "event": "chose", "option": "approve", "seq": 6, "step": "approval", "subject": "sha256:d13b49e00bb786e8bebe0dbc98c9786342dbd6ab9493f45c339e775f7a0e7369", "trace": [{"did": "finish", "status": "done", "step": "approval"}, {"by": "options", "did": "go", "step": "approval", "to": "deployed"}, {"did": "enter", "step": "deployed"}, {"did": "sleep", "reason": "the signal `deployed`", "step": "deployed"}], "via": "relayed", "who": "second@example.invalid"}
checksum: "crc32:b7051a1c"
