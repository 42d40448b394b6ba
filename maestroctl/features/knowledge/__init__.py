"""The knowledge graph: what a project has decided, as a DOT file, and the part of it that a story needs.

    sources -> graph -> indexing -> index -> ranking -> pack -> markdown
               checks, edits, changes, debt

`full_text` is what they use of SQLite. A warm `pack` must be quick. It runs from `index` onward, and
imports neither the reader, `re` nor `typing`.
"""
