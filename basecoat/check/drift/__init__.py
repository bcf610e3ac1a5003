"""Drift: instructions that name a path, script or symbol which the repository once had and no longer has.

`references` reads names from a text, `removals` and `history` say what went and when, `present` says what is there now,
`suspects` matches names with removals, and `findings` weighs those. A name that git never knew is not drift.
"""
