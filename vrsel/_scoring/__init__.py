"""The scoring layer: from a ``scoring`` argument and held-out responses to scores."""
