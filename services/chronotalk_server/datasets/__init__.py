"""The datasets service: users' files, and the stages that read them."""
