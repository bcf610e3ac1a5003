"""Finding lessons and skills in past sessions."""
