"""The panels and controls around the picture."""
