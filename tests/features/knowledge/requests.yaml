# Everyday requests, and the nodes of the graph that a project starts with which concern each. Model-labelled.
# `no_secrets` always comes, so it is not listed.
tuning:
  - {story: "Add a get(key, default=None) method to Result, like dict's, for names and positions.", relevant: [api_contract]}
  - {story: "let callers choose how many decimals Bytes and IBytes show, and whether there's a space before the unit", relevant: [api_contract]}
  - {story: "Raise an exception instead of None when the text does not match, one that says which format failed", relevant: [error_handling, api_contract]}
  - {story: "make Ordinal handle negative numbers, so Ordinal(-1) is -1st", relevant: []}
  - {story: "Lower-case am/pm is matched but then ignored in the time format", relevant: []}
  - {story: "The lexer drops the last token of a source file", relevant: []}
  - {story: "Sort the table by the column that was clicked", relevant: []}
  - {story: "Print a friendlier message when the list is empty", relevant: []}
  - {story: "Store the birthday in the users schema", relevant: [safe_migrations]}
  - {story: "Retry the upload when the network drops", relevant: [external_calls]}
  - {story: "The search box is open to SQL injection", relevant: [validate_input]}
  - {story: "Let people sign in with OAuth", relevant: [auth_tokens, security_headers]}
  - {story: "Take the port from an environment variable", relevant: [configuration]}
  - {story: "The test of the parser is flaky", relevant: [test_changes]}
held_out:
  - {story: "add a --json flag to export", relevant: []}
  - {story: "Pressing the escape key should close the dialog", relevant: []}
  - {story: "Rename the internal helper that pads strings", relevant: []}
  - {story: "Format durations over a day as 1d 2h", relevant: []}
  - {story: "The CSV header is repeated on every page", relevant: []}
  - {story: "Wrap long lines of the help text at the terminal's width", relevant: []}
  - {story: "slugify loses accents in its input, and the output has two dashes", relevant: []}
  - {story: "Upgrade the charting library, and redraw the legend", relevant: []}
  - {story: "Add an endpoint that lists a team's invoices", relevant: [api_contract, validate_input, error_handling, security_headers]}
  - {story: "Write a migration that splits the name into two columns", relevant: [safe_migrations]}
  - {story: "The call to the weather service hangs for ever", relevant: [external_calls]}
  - {story: "Allow CORS from the staging site", relevant: [security_headers]}
  - {story: "Sessions should expire after an hour", relevant: [auth_tokens]}
  - {story: "A missing config file ends in a stack trace, and not in a clear error", relevant: [configuration, error_handling]}
