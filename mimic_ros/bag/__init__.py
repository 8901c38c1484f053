"""The containers that hold serialized messages."""
