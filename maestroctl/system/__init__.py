"""The machine: folders, files, locks, processes and git."""
