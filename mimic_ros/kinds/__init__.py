"""One folder for each kind of data, with how it is sent and how it is read."""
