// The server's names for files: a path from the project's root, or `shipped:` and a name.

export const HOME = ".maestro/workflows";
export const SHIPPED = "shipped:";

export function fileName(path) {
  return path.replace(/^shipped:|^.*\//s, "");
}

export function folderOf(path) {
  return path.slice(0, path.length - fileName(path).length).replace(/\/$/, "");
}

// For a person's own version of a file that someone else may have changed.
export function ownCopy(path) {
  return path.replace(/(\.ya?ml)?$/, (suffix) => `-mine${suffix || ".yaml"}`);
}
