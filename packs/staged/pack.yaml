name: staged
version: 0.1.0
description: A change that you design yourself, built as small verified commits.
