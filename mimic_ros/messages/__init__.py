"""One file per kind of message, with both directions side by side."""
