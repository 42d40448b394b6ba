// Values as words, for places that only show them.
import { isCollection } from "../yaml/values.js";

// A scalar, or the scalars of a list. Half-typed YAML may hold anything anywhere.
export function wordsOf(value, between = " ") {
  return [value]
    .flat()
    .filter((item) => !isCollection(item) && item !== null && item !== undefined)
    .join(between);
}

// The first few, for a message.
export function quoted(names, most = 5) {
  const rest = names.length > most ? [`${names.length - most} more`] : [];
  return new Intl.ListFormat("en-GB").format([...names.slice(0, most).map((name) => `\`${name}\``), ...rest]);
}
