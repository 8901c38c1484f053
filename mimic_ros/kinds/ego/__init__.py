"""The vehicle's poses."""
