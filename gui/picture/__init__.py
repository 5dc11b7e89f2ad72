"""The video, and what is drawn and dragged on it."""
