"""One module for each kind of model. `base` says what such a module provides."""
