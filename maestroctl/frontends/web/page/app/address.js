// Where the person is, kept in the address as #/VIEW?name=value.

export function current() {
  const [, view = "", query = ""] = /^#\/(\w+)\??(.*)$/.exec(location.hash) ?? [];
  return { view, given: Object.fromEntries(new URLSearchParams(query)) };
}

export function linkTo(view, given = {}) {
  const query = String(new URLSearchParams(Object.entries(given).filter(([, value]) => value)));
  return `#/${view}${query && "?"}${query}`;
}

// For a view that has moved by itself, so that a reload comes back to it.
export function remember(view, given) {
  if (current().view === view) history.replaceState(null, "", linkTo(view, given));
}
