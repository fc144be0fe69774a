"""Conversion of a recipe's data sources to tokenized data sets."""
