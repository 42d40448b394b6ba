"""Replies as people read them. A verb names its view in the verb table.

A view is a function from a reply to text, made of the parts in `layout`. `summaries` has the shortest.
"""
