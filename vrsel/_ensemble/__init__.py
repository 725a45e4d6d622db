"""The ensemble layer: from cross-validation results to a committee's parameters."""
