"""The coverage benchmark: how often the statements of `vrsel.compare` are true."""
