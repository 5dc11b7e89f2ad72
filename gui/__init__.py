"""The window: thin Qt views over `tracker.session`."""
