name: sdlc
version: 0.1.0
description: The feature pipeline, from a requirement to delivery.
default: true
