"""The cascade: its layers, what a learner sees of them, and its scikit-learn shell."""
