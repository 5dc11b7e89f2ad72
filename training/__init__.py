"""The commands that make the default tracker's shipped weights. See README.md."""
