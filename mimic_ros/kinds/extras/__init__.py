"""Any other topic, kept as it is."""
