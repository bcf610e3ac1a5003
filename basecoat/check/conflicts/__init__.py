"""Contradictions: two statements that answer one question differently.

`sentences` cuts a text into statements, `claims` turns each into questions with their answers, and `pairs` looks the
questions up. Nothing is compared with everything, so the time grows with the amount of text.
"""
