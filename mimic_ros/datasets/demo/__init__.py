"""A generated street that every sensor sees through the same ray caster."""
