// The way on from a need that has been dealt with.
import { linkTo } from "../app/address.js";
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { headline, owner } from "./kinds.js";
import { hrefOf, waiting } from "./waiting.js";

// What else its run asks, or else the oldest.
export function nextNeed(done) {
  const others = waiting.needs.filter((each) => hrefOf(each) !== hrefOf(done));
  return others.find((each) => each.slug === done.slug && each.kind !== "votes") ?? others[0];
}

// A link to that need, or to the inbox if there is none.
export function onward(need) {
  const words = need ? `Next: ${owner(need)}: ${need.item ?? headline(need).replaceAll("`", "")}` : "Back to the inbox";
  return h("a.onward", { href: need ? hrefOf(need) : linkTo("inbox") }, h("span.clipped", words), icon("chevron"));
}
