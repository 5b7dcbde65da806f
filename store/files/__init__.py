"""Writing files whole or not at all, on a disk or on S3."""
