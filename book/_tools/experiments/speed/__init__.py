"""The speed benchmark: vrsel beside the tools of scikit-learn, and beside the bare fits."""
