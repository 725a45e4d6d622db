"""The inference layer: from cross-validation results to contenders, intervals and text."""
