"""Public data sets, and the models that label them."""
