"""The handlers of `sdlc`, which the feature pipeline's workflows call."""
