"""The results service: comparisons, the result folder, queries and downloads."""
