// Files that the person hands to the browser. Where it lets none be written, saving is a download.
import { Failure } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { newId } from "./draft.js";
import { ownCopy } from "./names.js";

const MAX_BYTES = 8 * 2 ** 20;
const TYPES = [{ description: "Workflow", accept: { "application/yaml": [".yaml", ".yml"] } }];

export class LocalDisk {
  holds(draft) {
    return draft.handle !== null;
  }

  async read(draft) {
    return { text: await textOf(await draft.handle.getFile()) };
  }

  async write(draft, text) {
    // Asked first, since the file may change while the browser waits for an answer.
    await draft.handle.requestPermission({ mode: "readwrite" });
    if (![draft.base.text, text].includes((await this.read(draft)).text)) {
      throw new Failure({ code: "changed_on_disk", message: `${draft.name} has changed on disk since it was opened` });
    }
    return put(draft.handle, text);
  }

  async writeNew(draft, text) {
    if (!window.showSaveFilePicker) return download(draft.name, text);
    // The browser empties the file that is picked, so one that may have changed meanwhile is never suggested.
    const suggestedName = draft.handle || draft.hasSource ? ownCopy(draft.name) : draft.name;
    const handle = await window.showSaveFilePicker({ suggestedName, types: TYPES }).catch(unlessCancelled);
    return handle && { ...(await put(handle, text)), id: newId() }; // another tab may know the old id by the old file
  }
}

// Resolves to `{file, handle}`, or to null.
export async function pickFile() {
  if (window.showOpenFilePicker) {
    const [handle] = (await window.showOpenFilePicker({ types: TYPES }).catch(unlessCancelled)) ?? [];
    return handle ? { file: await handle.getFile(), handle } : null;
  }
  return new Promise((resolve) => {
    const onchange = (event) => resolve({ file: event.target.files[0], handle: null });
    h("input", { type: "file", accept: ".yaml,.yml", onchange, oncancel: () => resolve(null) }).click();
  });
}

// With its BOM, if it has one.
export async function textOf(file) {
  if (file.size > MAX_BYTES) throw new Error(`${file.name}: the file is over the limit of 8 MB`);
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name}: the file is not UTF-8; save it as UTF-8`);
  }
}

async function put(handle, text) {
  const stream = await handle.createWritable();
  await stream.write(text);
  await stream.close();
  return { handle, name: handle.name, base: { text } };
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
  h("a", { href, download: name }).click();
  return { base: { text } };
}

function unlessCancelled(error) {
  if (error.name !== "AbortError") throw error;
  return null;
}
