"""Lessons: what runs have learnt, kept in `.maestro/memory/` and reviewed in git.

incoming/<slug>.json       what one run offers
candidates/<domain>.json   every lesson, with each run that gave it
knowledge/<domain>.md      those that are trusted, beside whatever people write there
"""

HOME = ".maestro/memory"
