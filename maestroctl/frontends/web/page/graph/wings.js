// The two sides of a box. Each has slots, from the top: wires that go back, wires to marks, loops to the box
// itself, and the entry of the wires that come back to it. A box grows to hold them.
import { most } from "./geometry.js";

export const LEAD = 16; // of bare wire, before and after a label
const SLOT = 20;
const SLOT_GAP = 4;
const RISER_GAP = 10;

// Gives the box `left` and `right`, its reach from its middle, and gives wires and trunks their slots.
export function spreadWings(box) {
  const sideOf = (trunk) => Math.sign(trunk.column.key - box.column.key);
  const wings = new Map([-1, 1].map((side) => [side, []]));
  const add = (side, label, more) => {
    const length = label ? label.w + 2 * LEAD : LEAD;
    const slot = { side, label, length, h: Math.max(SLOT, label?.h ?? 0), ...more };
    wings.get(side).push(slot);
    return slot;
  };
  const lighter = () => {
    const load = (side) => wings.get(side).length + box.trunks.filter((trunk) => sideOf(trunk) === side).length;
    return load(-1) < load(1) ? -1 : 1;
  };
  const away = (trunk) => Math.abs(trunk.column.key - box.column.key);
  const going = (way) => box.out.filter((wire) => wire.way === way);
  for (const wire of going("up").sort((a, b) => away(a.trunk) - away(b.trunk))) {
    wire.exit = add(sideOf(wire.trunk), wire.label, { trunk: wire.trunk, rises: true });
  }
  for (const wire of going("aside")) {
    wire.exit = add(lighter(), wire.label, { mark: wire.to });
    wire.exit.length = Math.max(wire.exit.length + 4, 2 * LEAD);
    wire.exit.h = Math.max(wire.exit.h, wire.to.h);
  }
  for (const wire of going("self")) {
    wire.exit = add(lighter(), wire.label);
    wire.entry = add(wire.exit.side, wire.cap);
    wire.exit.length = wire.entry.length = Math.max(wire.exit.length, wire.entry.length, 2 * LEAD);
  }
  for (const trunk of box.trunks.toSorted((a, b) => away(b) - away(a))) {
    trunk.entry = add(sideOf(trunk), trunk.cap, { trunk, falls: true });
  }
  [box.left, box.right] = [...wings.values()].map((slots) => box.w / 2 + arrange(box, slots));
}

// Where a box is in the way, wires turn up or down at the end of their slots: beyond the labels, a line for each trunk.
function stagger(slots) {
  const trunks = [...new Set(slots.map((slot) => slot.trunk))];
  const clear = most(slots, (slot) => slot.length);
  for (const slot of slots) slot.length = clear + RISER_GAP * trunks.indexOf(slot.trunk);
}

// Returns the wing's width.
function arrange(box, slots) {
  stagger(slots.filter((slot) => slot.rises));
  stagger(slots.filter((slot) => slot.falls).reverse());
  const height = slots.reduce((sum, slot) => sum + slot.h + SLOT_GAP, 0);
  let y = -height / 2;
  for (const slot of slots) {
    slot.dy = y + (slot.h + SLOT_GAP) / 2;
    y += slot.h + SLOT_GAP;
  }
  if (box.role === "card") box.h = Math.max(box.h, height + 4);
  return most(slots, (slot) => slot.length + (slot.mark?.w ?? 0));
}
