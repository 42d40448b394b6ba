format: 2
slug: "rewound"
id: "ecf720c0d1ed574f"
status: "running"
workflow: ".maestro/workflows/release.yaml"
pin: "72a725279806193d"
folder: ".maestro/runs/rewound"
created_at: "2027-01-02T07:41:22Z"
updated_at: "2027-01-02T07:41:22Z"
epoch: 1
seq: 6
tick: 10
spending: {"budget": {"cost_usd": 5.0, "steps": 20}, "used": {"cost_usd": 0.25, "steps": 1}}
bases: {".": "154bdc06f58bb0a2daaa572df6e1734cd101f742"}
attempts:
  "baseline": {"call": 6, "claim": "c1-10", "command": {"argv": ["sh", "tests.sh"], "timeout": 300}, "order": 9, "wants": "script"}
frames:
  ".": {"cursor": "baseline", "era": 1, "has_cleanups": true, "last": "test", "status": "running"}
steps:
  "approval": {"call": 3, "ended_at": "2027-01-02T07:41:22Z", "order": 7, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "pending", "type": "gate", "visits": 1}
  "baseline": {"call": 6, "era": 1, "log": "c1-2", "order": 9, "previous": {"outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 1, "failed_tests": ["has a price"], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 1, "tests_known": true, "tests_passed": 0, "tests_skipped": 0, "tests_summary": "1 failed."}, "status": "done"}, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "running", "tests": {"claim": "c1-2", "counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}, "summary": "1 failed.", "tree": "33f781c4714f96b8596b6f56c65a897ca2182d46"}, "type": "script", "visits": 2}
  "build": {"previous": {"call": 1, "ended_at": "2027-01-02T07:41:22Z", "order": 3, "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "done", "stored": [["outputs", "notes"]], "type": "agent", "visits": 1}, "status": "pending", "type": "agent", "visits": 1}
  "test": {"previous": {"call": 3, "ended_at": "2027-01-02T07:41:22Z", "log": "c1-6", "order": 5, "outputs": {"changed_test_files": [], "changed_test_settings": [], "exit_code": 0, "failed_tests": [], "lost_tests": [], "named_test_files": [], "rewritten_test_files": [], "skipped_tests": [], "tests_errors": 0, "tests_failed": 0, "tests_known": true, "tests_passed": 1, "tests_skipped": 0, "tests_summary": "1 passed. `has a price` passed."}, "spent": 1, "started_at": "2027-01-02T07:41:22Z", "status": "done", "tests": {"changed": {}, "claim": "c1-6", "counts": {"passed": 1}, "known": true, "named": [["passed"]], "summary": "1 passed. `has a price` passed.", "tree": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822"}, "type": "script", "visits": 1}, "status": "pending", "type": "script", "visits": 1}
history:
- {"answers": ["=", "=154bdc06f58bb0a2daaa572df6e1734cd101f742"], "at": "2027-01-02T07:41:22Z", "chain": "0000000000000001", "epoch": 1, "event": "started", "folder": ".maestro/runs/rewound", "id": "ecf720c0d1ed574f", "pin": "72a725279806193d", "seq": 1, "slug": "rewound", "trace": [{"did": "enter", "step": "baseline"}], "workflow": ".maestro/workflows/release.yaml"}
- {"answers": ["={\"tree\": \"33f781c4714f96b8596b6f56c65a897ca2182d46\"}", "="], "at": "2027-01-02T07:41:22Z", "call": 1, "chain": "2373ea5de7a5691b", "claim": "c1-2", "code": {".": "33f781c4714f96b8596b6f56c65a897ca2182d46 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "ran", "exit_code": 1, "observed": true, "roster": {"failed": ["has a price"], "passed": []}, "seq": 2, "step": "baseline", "tests": {"counts": {"failed": 1}, "known": true, "names": {"failed": ["has a price"]}}, "trace": [{"did": "finish", "status": "done", "step": "baseline"}, {"by": "next", "did": "go", "step": "baseline", "to": "build"}, {"did": "enter", "step": "build"}]}
- {"answers": ["={}", "="], "at": "2027-01-02T07:41:22Z", "chain": "b0adf4c868cebb79", "claim": "c1-4", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "completed", "outputs": {"notes": "outputs/f15bae9a981a4bb83765bde7b598a267.json"}, "seq": 3, "step": "build", "stored": [["outputs", "notes"]], "telemetry": {"cost_usd": 0.25}, "trace": [{"did": "finish", "status": "done", "step": "build"}, {"by": "next", "did": "go", "step": "build", "to": "test"}, {"did": "enter", "step": "test"}]}
- {"answers": ["={\"tree\": \"8d6ab0c22ec268af6fbf4cbfee2754b3192c3822\", \"changed\": {}}"], "at": "2027-01-02T07:41:22Z", "call": 3, "chain": "3a80ed003c489eb5", "claim": "c1-6", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "ran", "exit_code": 0, "observed": true, "seq": 4, "step": "test", "tests": {"counts": {"passed": 1}, "known": true, "named": [["passed"]]}, "trace": [{"did": "finish", "status": "done", "step": "test"}, {"by": "next", "did": "go", "step": "test", "to": "approval"}, {"did": "enter", "step": "approval"}]}
- {"at": "2027-01-02T07:41:22Z", "awaits_votes": 1, "by": "person", "chain": "4c4f4e84e644ab51", "claim": "c1-8", "code": {".": "8d6ab0c22ec268af6fbf4cbfee2754b3192c3822 154bdc06f58bb0a2daaa572df6e1734cd101f742"}, "event": "chose", "option": "approve", "seq": 5, "step": "approval", "subject": "sha256:c5343f009bba38350a0e5a9fa03ac267eed645bcd4afc2a09d82211c16eeadbc", "via": "relayed", "who": "owner@example.invalid"}
- {"at": "2027-01-02T07:41:22Z", "chain": "aa75662bdf6a76fc", "event": "reset", "seq": 6, "step": "baseline", "trace": [{"did": "cancel", "reason": "the run was reset", "step": "approval"}, {"did": "reset", "step": "baseline", "steps": ["baseline", "build", "test", "approval"]}, {"did": "enter", "step": "baseline"}]}
checksum: "crc32:d5e76c19"
