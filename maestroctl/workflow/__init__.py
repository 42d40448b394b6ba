"""What a workflow means: its model, its compiler and its lint rules. Pure: no file, clock or process."""
