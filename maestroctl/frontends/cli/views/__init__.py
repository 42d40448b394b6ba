"""Replies as people read them. A verb names its view as its VIEW.

A view is a function from a reply to text, made of the parts in `layout`. `summaries` has the shortest.
"""
