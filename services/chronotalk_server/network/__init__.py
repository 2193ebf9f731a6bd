"""The network service: signalling between states, gene networks, and the multilayer network."""
