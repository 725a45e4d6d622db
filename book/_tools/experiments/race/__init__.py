"""The race benchmark: CPU time and true error, beside the searches of scikit-learn."""
