"""From the chosen candidate to the reported box and angle."""
