"""The commands behind the workflows `change`, `review`, `ship` and `backlog`. Each has a module or a folder of its name."""
