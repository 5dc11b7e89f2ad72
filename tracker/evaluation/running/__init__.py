"""Running trackers on sequences, and keeping what they gave."""
