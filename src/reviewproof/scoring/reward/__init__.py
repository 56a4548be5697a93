"""The reward model: its samples, training and scorer."""
