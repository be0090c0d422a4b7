"""What users call, and nothing else."""
