"""Several targets that know of each other: they propose, the group assigns, and then they learn."""
