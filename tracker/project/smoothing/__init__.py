"""The numerical methods under motion.py. They use numba, so import them only when needed."""
