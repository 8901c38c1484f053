"""Other road users, as boxes."""
