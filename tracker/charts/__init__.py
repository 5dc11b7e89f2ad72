"""Plots as data, their colours, and their files."""
