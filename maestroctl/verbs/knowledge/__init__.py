"""The `knowledge` verbs. Those that use the index are apart, so that they need not import the reader."""
