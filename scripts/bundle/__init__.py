"""Rebuild the bundled data from the packages that publish it: ``python -m scripts.bundle``."""
