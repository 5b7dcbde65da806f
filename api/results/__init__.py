"""What the commands return, and their sentences."""
