"""One model of a measured property: `fitting.fit` turns `Observations` into a `Surrogate`."""
