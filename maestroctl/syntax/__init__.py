"""Readers of text: YAML, JSON, templates and conditions. Pure: no file, clock or process."""
