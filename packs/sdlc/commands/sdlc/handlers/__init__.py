"""A function for each command of pack.yaml. Its arguments are the command's parameters, and it returns the reply."""
