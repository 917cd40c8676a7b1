"""Which dependencies moved, what changed in them, and what a patch may do to their versions."""
