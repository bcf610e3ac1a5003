"""Adopting instruction files as memories, and giving them back."""
