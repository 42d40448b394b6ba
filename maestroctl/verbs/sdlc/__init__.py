"""The handlers of `sdlc`, which the feature pipeline's workflows call. What they decide is in `maestroctl.sdlc`."""
