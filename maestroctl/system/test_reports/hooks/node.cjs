// Write a journal of what Jest, Vitest, Mocha or node:test runs, in the form that journals.py reads.
// Every Node process of the command loads this, whatever its version. It must print nothing and throw nothing.
/* global process */
"use strict";

const { EventEmitter } = require("events");
const { appendFileSync, readFileSync, realpathSync } = require("fs");
const Module = require("module");
const path = require("path");
const { Readable } = require("stream");
const { pathToFileURL } = require("url");

const scratch = process.env.MAESTRO_TEST_RESULTS;
const journal = scratch && path.join(scratch, "journals", `${Date.now()}000000-${process.pid}`);
const standIn = scratch && path.join(scratch, "bin"); // the folder of node.sh
let isBroken = false;

/** A function whose faults cost the journal its end, and leave the tests alone. */
function guarded(action) {
  return function (...values) {
    try {
      return action.apply(this, values);
    } catch (fault) {
      isBroken = Boolean(fault);
    }
  };
}

const { stringify } = JSON; // tests may replace it
let unwritten = ""; // while a test has replaced the file system

function write(entry) {
  unwritten += `${stringify(entry)}\n`;
  try {
    appendFileSync(journal, unwritten);
    unwritten = "";
  } catch (fault) {
    return fault; // a later line takes this one along
  }
}

const additions = () => JSON.parse(readFileSync(path.join(scratch, "additions.json"), "utf8"));

/** Call `listener` before each call of a method. */
function before(owner, method, listener) {
  const [original, hear] = [owner[method], guarded(listener)];
  owner[method] = function (...values) {
    hear.apply(this, values);
    return original.apply(this, values);
  };
}

/** Make the environment the user's own again, so that a runner that a test starts is not recorded. */
function hideAdditions() {
  for (const [name, [ours, joint]] of Object.entries({ ...additions(), PATH: [standIn, ":"] })) {
    const value = [ours + joint, joint + ours, ours].reduce(
      (rest, piece) => rest.split(piece).join(""),
      process.env[name] || "",
    );
    if (value) process.env[name] = value;
    else delete process.env[name];
  }
  delete process.env.MAESTRO_TEST_RESULTS;
}

let recorded; // the first runner in this process: any other is one that its tests have started

/** Start the journal. At the process's exit, `finish` writes what is left and says whether the results are whole. */
function begin(runner, finish) {
  if (!recorded) {
    recorded = runner;
    hideAdditions();
    write({ runner });
    for (const stream of [process.stdout, process.stderr]) {
      before(stream, "write", (text) => /^1\.\.\d/m.test(text) && write({ has_printed: "tap" }));
    }
    process.on(
      "exit",
      guarded((code) => write({ is_whole: finish(code) && !isBroken })),
    );
  }
  return recorded === runner;
}

function watchJest() {
  const runs = [];
  const statuses = { passed: "passed", failed: "failed" };

  function finish() {
    let isWhole = true;
    for (const run of runs) {
      isWhole = isWhole && run.testResults.length >= run.numTotalTestSuites && !run.wasInterrupted;
      for (const { testFilePath: file, testResults: tests, testExecError } of run.testResults) {
        if (testExecError) write({ file, titles: [], status: "error" });
        if (testExecError && !tests.length) isWhole = false;
        for (const test of tests) {
          let status = test.failing && test.status === "passed" ? "skipped" : statuses[test.status] || "skipped";
          if (status === "failed" && /\b_callCircusHook\b/.test(test.failureMessages[0])) status = "error";
          write({ file, titles: [...test.ancestorTitles, test.title], status });
        }
      }
    }
    return isWhole;
  }

  // The scheduler gathers all results in one object, whatever the reporters. Its maker's exports are read-only.
  const load = Module._load;
  const keep = guarded((run) => process.argv.includes("--listTests") || (begin("jest", finish) && runs.push(run)));
  Module._load = function (name, parent) {
    const loaded = load.apply(this, arguments);
    if (name !== "@jest/test-result" || !/@jest\/core\//.test(parent && parent.filename)) return loaded;
    const value = (...values) => {
      const run = loaded.makeEmptyAggregatedTestResult(...values);
      keep(run);
      return run;
    };
    return Object.create(loaded, { makeEmptyAggregatedTestResult: { value } });
  };
}

function watchVitest(program) {
  let vitest;
  let expected = 0;
  let failures = 0;
  let isWhole = true;

  function report(task, file, titles, isSetUp) {
    const { state, errors = [], hooks = {} } = task.result || {};
    if (task.tasks) {
      const isBrokenItself = state === "fail" && errors.length > 0;
      if (isBrokenItself) write({ file, titles, status: "error" });
      if (isBrokenItself && !task.tasks.length) isWhole = false;
      task.tasks.forEach((each) => report(each, file, [...titles, each.name], isSetUp && hooks.beforeAll !== "run"));
    } else if (state === "fail") {
      failures += 1;
      write({ file, titles, status: isSetUp && hooks.beforeEach !== "run" ? "failed" : "error" });
    } else if (state === "pass" || [state, task.mode].some((word) => word === "skip" || word === "todo")) {
      write({ file, titles, status: state === "pass" && !task.fails ? "passed" : "skipped" });
    } else {
      isWhole = false;
    }
  }

  function finish() {
    const files = vitest.state.getFiles();
    files.forEach((file) => report(file, file.filepath, [], true));
    return isWhole && files.length >= expected && !(vitest.config.bail && failures >= vitest.config.bail);
  }

  function meet(instance) {
    vitest = instance;
    begin("vitest", finish);
  }

  // Naming a reporter would replace the user's. These public classes are handed the instance that holds the results.
  hideAdditions();
  import(pathToFileURL(path.join(path.dirname(program), "dist/node.js")))
    .then(({ BaseSequencer, ReportersMap = {} }) => {
      Object.values(ReportersMap).forEach(({ prototype }) => prototype.onInit && before(prototype, "onInit", meet));
      before(BaseSequencer.prototype, "sort", function (files) {
        expected = files.length;
        meet(this.ctx);
      });
    })
    .catch(() => {});
}

/** What to do with the events of Mocha's runner. */
function mochaListener() {
  let [running, count, isWhole] = [undefined, 0, true];
  const statuses = { pass: "passed", fail: "failed", pending: "skipped" };
  return function (event, test) {
    if (event === "start" && !running && begin("mocha", () => isWhole && !running)) [running, count] = [this, 0];
    if (this !== running) return;
    if (event === "end") {
      isWhole = isWhole && count >= this.total && !(this.failures && this.suite.bail());
      running = undefined;
    }
    if (statuses[event]) {
      const isHook = test.type === "hook";
      count += 1;
      isWhole = isWhole && !isHook; // the rest of its group is then left out
      const titles = test.titlePath().filter(Boolean);
      write({ file: test.file || test.parent.file || null, titles, status: isHook ? "error" : statuses[event] });
    }
  };
}

/** What to do with the events of node:test, in which a group's end follows its tests. Each file has its own process. */
function nodeTestListener() {
  const titles = [];
  let [unfinished, hasFailure, isParent] = [0, false, undefined];

  function finish(code) {
    const isCrash = unfinished > 0 || (code !== 0 && !hasFailure);
    if (isCrash) write({ file: process.argv[1], titles: [], status: "error" });
    return !isCrash;
  }

  function report({ name, nesting, file, skip, todo, expectFailure, details }, hasPassed) {
    const { failureType } = details.error || {};
    const isSuite = details.type === "suite";
    let status = hasPassed ? "passed" : "failed";
    if (!hasPassed && (isSuite || ["hookFailed", "cancelledByParent"].includes(failureType))) status = "error";
    if ([skip, todo, hasPassed && expectFailure].some((mark) => mark || mark === "")) status = "skipped";
    hasFailure = hasFailure || ["failed", "error"].includes(status);
    if (!isSuite || (status !== "passed" && failureType !== "subtestsFailed")) {
      const source = process.execArgv.includes("--test") ? file : process.argv[1]; // `file` may be a helper's
      write({ file: source || null, titles: [...titles.slice(0, nesting), name], status });
    }
  }

  if (process.env.NODE_TEST_CONTEXT) begin("node", finish); // the file may break before it declares a test
  return (event, test) => {
    if (isParent === undefined && test && test.name) isParent = path.resolve(test.name) === test.file;
    if (isParent !== false || !begin("node", finish)) return;
    if (event === "test:start") titles[test.nesting] = test.name;
    if (event === "test:enqueue" && test.nesting === 0) unfinished += 1;
    if (event === "test:pass" || event === "test:fail") {
      if (test.nesting === 0) unfinished -= 1;
      report(test, event === "test:pass");
    }
  };
}

function watchEvents() {
  const [mocha, nodeTest] = [mochaListener(), nodeTestListener()];
  before(EventEmitter.prototype, "emit", function (event, detail) {
    if (this instanceof Readable) {
      if (this.constructor.name === "TestsStream" && /^test:/.test(String(event))) nodeTest(event, detail);
    } else if (this && this.suite && this.runSuite) {
      mocha.call(this, event, detail);
    }
  });
}

guarded(() => {
  if (!scratch || !require("worker_threads").isMainThread) return;
  if (!process.env.PATH.includes(standIn)) process.env.PATH = `${standIn}:${process.env.PATH}`;
  const program = /\bvitest(\.mjs)?$/.test(process.argv[1]) && realpathSync(process.argv[1]);
  if (!program) {
    watchJest();
    watchEvents();
  } else if (!["list", "bench"].includes(process.argv[2])) {
    watchVitest(program);
  }
})();

// A name that is no file's keeps this out of the project's coverage.
//# sourceURL=maestro:test-results
