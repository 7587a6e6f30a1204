class TrainingFailed(Exception):
    """The message names the cause, for people."""
