"""How memories earn and lose a place in the prompt.

Each use is appended to `usage_log`, which adds up to this clone's `usage_counts`. A `usage_record` is the copy of those
that the team gets, and `usage_store` keeps all three on disk. `rules` turns everyone's records into moves.
"""
