"""Where stitch is published. A release rewrites these two lines."""

REPOSITORY = "org/stitch"
MAJOR_VERSION = "1"
