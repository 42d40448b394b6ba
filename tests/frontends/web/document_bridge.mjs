// Answers the jobs of document_jobs.py: each is a text, and the calls to make on its document, one after the other.

import { readFileSync } from "node:fs";

import * as arrows from "../../../maestroctl/frontends/web/page/workflow/arrows.js";
import { checkOffline } from "../../../maestroctl/frontends/web/page/workflow/check.js";
import { Document } from "../../../maestroctl/frontends/web/page/workflow/document.js";
import { EditError } from "../../../maestroctl/frontends/web/page/workflow/edit.js";
import { alone } from "../../../maestroctl/frontends/web/page/workflow/family.js";
import * as nodes from "../../../maestroctl/frontends/web/page/workflow/nodes.js";
import { phrasesOfNode, phrasesOfTop } from "../../../maestroctl/frontends/web/page/workflow/phrases.js";
import { referencesAt } from "../../../maestroctl/frontends/web/page/workflow/references.js";
import { rename } from "../../../maestroctl/frontends/web/page/workflow/rename.js";
import { violations } from "../../../maestroctl/frontends/web/page/workflow/schema.js";
import { allScopes, findNode, nodesIn } from "../../../maestroctl/frontends/web/page/workflow/scopes.js";
import { STARTER, keysOf } from "../../../maestroctl/frontends/web/page/workflow/starters.js";
import { coreData } from "../../../maestroctl/frontends/web/page/yaml/tree.js";

const schema = JSON.parse(readFileSync(new URL("../../../schemas/workflow.schema.json", import.meta.url)));
const allNodes = (doc) => allScopes(doc).flatMap((scope) => nodesIn(doc, scope));
const CALLS = {
  ...nodes,
  ...arrows,
  referencesAt: (doc, ...given) => referencesAt(alone(doc), ...given),
  renameNode: (doc, scope, id, to) => rename(alone(doc), [...findNode(doc, scope, id).path, "id"], to),
  starter: () => STARTER,
  keysOf: (_, type) => keysOf(type),
  read: (doc) => doc.error ?? { data: doc.data, core: coreData(doc.tree) },
  retype: (doc) => doc.withText(doc.text + "typed").withText(doc.text),
  check: (doc) => checkOffline(doc, schema),
  violations: (doc) => violations(coreData(doc.tree), schema),
  graphs: (doc) => allScopes(doc).map((scope) => ({ scope, ...nodes.graphOf(doc, scope) })),
  phrases: (doc) => [...phrasesOfTop(doc), ...allNodes(doc).flatMap(phrasesOfNode)].map(([, text]) => text),
};

function answer([text, calls]) {
  let doc = new Document(text);
  return calls.map(([name, ...given]) => {
    try {
      const result = CALLS[name] ? CALLS[name](doc, ...given) : doc[name](...given);
      const edited = result.doc ?? result;
      return edited instanceof Document ? (doc = edited).fileText : result;
    } catch (error) {
      if (error instanceof EditError) return { refused: error.message };
      throw new Error(JSON.stringify([doc.fileText, name, given]), { cause: error });
    }
  });
}

const spelled = (_, value) => (typeof value === "number" && !Number.isFinite(value) ? String(value) : value);
process.stdout.write(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(answer), spelled));
