"""Which sensor is which topic and frame."""
