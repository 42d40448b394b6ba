"""The git repositories that a project works on, and what is known of them."""
