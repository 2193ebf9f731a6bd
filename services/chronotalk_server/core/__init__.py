"""What every service shares: settings, storage, artifacts and gRPC plumbing."""
