"""Training, evaluation, release and command-line tools for CoT3DRef."""
