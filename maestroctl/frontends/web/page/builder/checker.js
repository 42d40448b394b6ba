// Live validation. A verdict is only ever given for the text that was checked.
import { call, served } from "../app/api.js";
import { checkOffline } from "../workflow/check.js";
import { SCHEMA } from "./forms/shapes.js";

const QUIET_MS = 250;

export class Checker {
  findings = []; // `{line, column, level, message}`, with `path` in this file or `file` in another
  pending = true;
  failure = null; // why the server has not checked it
  #asked = {};
  #timer = null;

  constructor(editor, onChange) {
    Object.assign(this, { editor, onChange });
  }

  update() {
    const { draft } = this.editor;
    if (this.#asked.doc === draft.doc && this.#asked.key === draft.key) return;
    const another = this.#asked.key !== draft.key;
    if (another || this.#asked.doc.error) this.findings = [];
    this.pending = true;
    if (draft.doc.error) this.findings = checkOffline(draft.doc, SCHEMA);
    this.#ask(another ? 0 : QUIET_MS);
  }

  // For the same text, when something around it may have changed.
  again() {
    if (!this.pending) this.#ask(0);
  }

  #ask(delay) {
    const { doc, key, location } = this.editor.draft;
    const asked = (this.#asked = { doc, key, file: location });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      const { findings, failure } = await check(asked);
      if (asked !== this.#asked) return;
      Object.assign(this, { findings: findings.map((one) => located(one, asked)), failure, pending: false });
      this.onChange();
    }, delay);
  }
}

async function check({ doc, file }) {
  const offline = (failure) => ({ findings: checkOffline(doc, SCHEMA), failure });
  if (!served) return offline(null);
  const reply = call("validate", { path: file, text: doc.fileText });
  return reply.then(
    ({ findings }) => (findings.length || !doc.error ? { findings, failure: null } : offline(null)),
    offline,
  );
}

function located({ file, ...finding }, asked) {
  if (file && file !== asked.file) return { ...finding, file };
  return { ...finding, path: asked.doc.error ? null : asked.doc.pathAt(finding.line, finding.column) };
}

export function worst(findings) {
  return findings.find(({ level }) => level === "error")?.level ?? findings[0]?.level;
}
