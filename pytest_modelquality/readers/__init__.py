"""Files, frames and engines in; baselines out."""
