"""Running with no lead agent: the driver, its runtimes, the built-in agent, and background tasks."""
