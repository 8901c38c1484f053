"""What particular stacks need."""
