name: everyday
version: 0.1.0
description: "A day's work: make a change, review one, ship it, or work through a backlog."
default: true
default_workflow: change
