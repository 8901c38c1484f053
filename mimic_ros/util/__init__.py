"""What any part may need: errors, safe output, threads, signals, and loose data into structs."""
