"""The feature pipeline's helpers: whatever code can decide, so that no agent is taken at its word.

Stages talk through the files in the feature's folder. Start at `feature.py`.
"""
