"""Spoken function calls: the user's tool definitions and the calls drawn from them."""
