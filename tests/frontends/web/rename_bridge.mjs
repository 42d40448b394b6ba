// Answers a job of test_renames.py, as the builder would: what a workflow's family offers, or what a save writes.

import { readFileSync } from "node:fs";

import { Document } from "../../../maestroctl/frontends/web/page/workflow/document.js";
import { EditError } from "../../../maestroctl/frontends/web/page/workflow/edit.js";
import { familyOf } from "../../../maestroctl/frontends/web/page/workflow/family.js";
import { followers, remaining } from "../../../maestroctl/frontends/web/page/workflow/follow.js";
import { referencesAt } from "../../../maestroctl/frontends/web/page/workflow/references.js";
import { declaredAt, rename } from "../../../maestroctl/frontends/web/page/workflow/rename.js";
import { pairsOf } from "../../../maestroctl/frontends/web/page/yaml/values.js";

const { job, files, path, text, ...given } = JSON.parse(readFileSync(0, "utf8"));
const family = familyOf(files);
const home = { ...family.get(path), doc: new Document(text) };
const within = (own) => [own, ...pairsOf(home.doc.get(own)).flatMap(([key]) => within([...own, key]))];

const JOBS = {
  offers: ({ places }) => places.map((place) => referencesAt(home, place).map((offer) => offer.text)),
  names: () =>
    within([]).flatMap((own) => {
      const found = declaredAt(home.doc, own);
      return found ? [[own, found.isKey ? own.at(-1) : home.doc.textAt(own)]] : [];
    }),
  // The text is then `typed` over, if that is given. `undone` is the answer for an earlier save.
  save({ renames, undone = { renamings: [], others: [] }, typed }) {
    const made = renames.flatMap(([own, to]) => {
      const { doc, renaming } = rename(home, own, to);
      home.doc = doc;
      return renaming ?? [];
    });
    if (typed) home.doc = new Document(typed);
    const renamings = JSON.parse(JSON.stringify(remaining(undone.renamings, made)));
    const earlier = new Map(undone.others.map((other) => [other.text, other.was]));
    return { text: home.doc.fileText, renamings, others: followers(family, home, renamings, earlier) };
  },
};

try {
  process.stdout.write(JSON.stringify(JOBS[job](given)));
} catch (error) {
  if (!(error instanceof EditError)) throw error;
  process.stdout.write(JSON.stringify({ refused: error.message }));
}
