"""The one door to the suite: the public API as gRPC and as REST, with access control and an audit log."""
