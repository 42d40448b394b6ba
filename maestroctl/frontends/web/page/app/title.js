// The tab's title: how many things wait for the person, and then what is open.

const shown = { count: 0, name: "" };

export function setTitle(name = "") {
  write({ name });
}

export function setCount(count) {
  write({ count });
}

function write(change) {
  const { count, name } = Object.assign(shown, change);
  document.title = `${count ? `(${count}) ` : ""}${name && `${name} · `}Maestro`;
}
