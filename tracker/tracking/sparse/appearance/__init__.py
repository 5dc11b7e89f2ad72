"""What the target and its rivals look like, and the coder that compares a view with them."""
