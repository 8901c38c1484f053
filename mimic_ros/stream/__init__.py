"""What every kind of data shares, on its way to messages and back."""
