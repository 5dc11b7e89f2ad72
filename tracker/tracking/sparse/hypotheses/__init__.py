"""The particles, the rivals, and the weight of each hypothesis."""
