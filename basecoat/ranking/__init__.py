"""The one ranking over all tiers, and what is shown of it within a budget."""
