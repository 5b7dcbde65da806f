"""What things are and where they live: compositions, libraries, the vector cache and the workspace."""
