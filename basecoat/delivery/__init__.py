"""Cues, guards, and what a conversation has been given."""
