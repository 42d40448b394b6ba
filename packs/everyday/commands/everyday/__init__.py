"""The commands behind the workflows `change`, `review`, `ship` and `backlog`. Each has modules of its name."""
