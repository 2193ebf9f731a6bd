"""What an object's key may be."""


def checked(key: str) -> str:
    """The key, unless it could name something outside the store, or all of it."""
    if {"", ".", ".."} & set(key.split("/")):
        raise ValueError(f"{key!r} is not an object key")
    return key
