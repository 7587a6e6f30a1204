class EncoderUnavailable(Exception):
    """The encoder cannot be downloaded or read. The message names the cause, for people."""
