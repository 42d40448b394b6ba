// What the person has typed and not yet sent. It outlasts a refusal, a visit to another page, and a reload.

const PREFIX = "maestro.typed:";

export function kept(key) {
  return sessionStorage.getItem(PREFIX + key) ?? "";
}

export function keep(key, text) {
  if (text) sessionStorage.setItem(PREFIX + key, text);
  else sessionStorage.removeItem(PREFIX + key);
}

// The field, with what was kept under this key, and keeping each change there.
export function keeping(key, field) {
  field.value = kept(key);
  field.addEventListener("input", () => keep(key, field.value));
  return field;
}

// Ctrl+Enter sends a form from any of its fields.
export function sendByKey(event) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}
