"""From checked data to a linear model, for one fit or for the folds of a search."""
