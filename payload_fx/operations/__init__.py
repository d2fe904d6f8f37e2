"""The public functions: they freeze their input, compose the layers and return a `Result`."""
