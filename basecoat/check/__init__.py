"""What is wrong in the files that agents are given."""
