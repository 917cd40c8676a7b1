"""Tries stitch on clones of real repositories."""
