"""Graphviz's DOT language: `reader.parse` reads it as Graphviz does, and `spelling` writes its words.

Nothing is imported here, so that writing DOT does not pay for compiling the reader's patterns.
"""
