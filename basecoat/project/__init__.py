"""What a repository shows of itself: the kinds of its files, and its own scripts."""
