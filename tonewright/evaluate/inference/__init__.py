"""`infer`: put a split's items to the user's model, and save its replies for `evaluate`."""
