"""From what a user names to libraries, measurements and pending samples."""
