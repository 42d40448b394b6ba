name: squad
version: 0.1.0
description: Specialists that research and build an objective side by side.
