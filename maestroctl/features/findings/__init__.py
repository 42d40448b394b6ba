"""A reviewer's findings: `places.py` has their format and holds them to a diff, and `difference.py` takes that diff."""
