"""Writing memories: storing and merging them, and holding back what needs a person's consent."""
