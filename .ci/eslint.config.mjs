// The linter's packages lie under venvs/, where .ci/run installs them.
import { createRequire } from "node:module";

const require = createRequire(new URL("venvs/npm-packages/", import.meta.url));
const globals = require("globals");
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }));

export default [
  { ignores: [".ci/venvs/", ".venv/"] },
  require("@eslint/js").configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["maestroctl/**"],
    languageOptions: { globals: globals.browser },
    rules: { "no-restricted-properties": ["error", ...markup] },
  },
  { files: ["tests/**", ".ci/*"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
