"""The model of a property that measurements are fitted to."""
