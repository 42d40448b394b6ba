"""Features that the verbs put together. Each stands alone, but for a few imports that a test lists."""
