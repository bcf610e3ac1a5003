"""The one shell parser, and what a line of shell runs, reads and writes. Nothing here runs anything."""
