"""The vectors and models that all of a user's projects share."""
