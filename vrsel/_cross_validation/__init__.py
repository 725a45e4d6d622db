"""The fitting layer: from candidates and splits to cross-validation results."""
