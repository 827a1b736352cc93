"""Scripts that train, export and measure the models. They are not part of the wheel."""
