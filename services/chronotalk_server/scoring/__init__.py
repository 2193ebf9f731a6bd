"""The scoring service: permutations on threads or on Ray actors."""
