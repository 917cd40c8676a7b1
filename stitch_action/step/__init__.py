"""The step inside a user's job: it runs the fixers there, and hands the patch to `stitch ci`."""
