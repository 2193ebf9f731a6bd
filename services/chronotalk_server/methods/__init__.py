"""The science: pure functions on arrays and frames, free of gRPC, storage and Ray."""
