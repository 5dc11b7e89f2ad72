"""From runs to scores and rankings."""
