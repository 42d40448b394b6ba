"""The pure core: what a workflow means, and how a run moves. It touches no file, clock, process or random source."""
