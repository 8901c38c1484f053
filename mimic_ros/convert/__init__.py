"""Scene to serialized messages, and back, over all kinds of data."""
