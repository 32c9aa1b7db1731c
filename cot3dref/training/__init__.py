"""Training: recipes, batches and the loop. `train_accelerate.py` calls `launch.main`."""
