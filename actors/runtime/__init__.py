"""What drives the actors: the bus, both runners and the supervisor."""
