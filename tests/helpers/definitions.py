"""Compare the settings in a stored result with today's, across releases of scikit-learn.

A stored study lists every setting of each candidate, defaults included. Those that were made with
scikit-learn 1.9 use its parameter names. A result that is made again needs no entry here.
"""

import re

# What 1.9 wrote, and what 1.10 writes for the same estimator. The recomputed parts show that.
REPLACEMENTS = {
    r"transform_input=None": "transform_input=['X_val']",
    r"(?<!categorical_features=None, )(?=ccp_alpha=)": "categorical_features=None, ",
    r"(?<=LogisticRegression\()C=([\d.]+), class_weight=None, dual=False, fit_intercept=True, "
    r"intercept_scaling=1, (.*?), n_jobs=None, penalty='deprecated', (.*?), solver='lbfgs'": (
        lambda m: (
            f"C='deprecated', alpha={1 / float(m[1])}, class_weight=None, dual='deprecated', "
            f"fit_intercept=True, intercept_scaling='deprecated', {m[2]}, {m[3]}, solver='auto'"
        )
    ),
}


def update_descriptions(settings):
    """Translate every description in a stored result's settings, and omit its versions."""
    if isinstance(settings, dict):
        return {
            key: update_descriptions(item) for key, item in settings.items() if key != "versions"
        }
    if isinstance(settings, str):
        for old, new in REPLACEMENTS.items():
            settings = re.sub(old, new, settings)
    return settings
