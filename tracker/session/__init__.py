"""The threads behind the window: playing, following, recording and recovery."""
