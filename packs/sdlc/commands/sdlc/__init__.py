"""The feature pipeline's commands: whatever code can decide, so that no agent is taken at its word.

Stages talk through the files in the feature's folder. Start at `feature`. `designing/` leads to an approved design,
and `building/` from there to a delivered branch. `handlers/` has a function for each command of pack.yaml.
"""
