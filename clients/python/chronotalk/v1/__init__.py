"""The API's messages and stubs, generated from ``protos/`` by ``scripts/generate_stubs.py``."""
