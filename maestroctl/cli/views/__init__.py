"""Replies as people read them. A verb names its view in the verb table."""
