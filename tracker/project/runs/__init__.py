"""Tracking a project, and keeping the results by the inputs that made them."""
