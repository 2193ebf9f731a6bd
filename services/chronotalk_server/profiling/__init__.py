"""The profiling service: pairs matched to genes, profiles, and the plan for scoring."""
