"""Scene to serialized messages, and back."""
