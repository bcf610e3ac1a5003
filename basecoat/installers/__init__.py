"""Writing basecoat into other tools' settings, and taking it out again."""
