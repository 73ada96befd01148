"""The five actors, their messages, and the runtime that drives them."""
