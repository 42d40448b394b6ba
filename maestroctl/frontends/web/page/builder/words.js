// Values as words, for places that only show them.
import { isCollection } from "../yaml/values.js";

// A scalar, or the scalars of a list. Half-typed YAML may hold anything anywhere.
export function wordsOf(value, between = " ") {
  return [value]
    .flat()
    .filter((item) => !isCollection(item) && item !== null && item !== undefined)
    .join(between);
}
