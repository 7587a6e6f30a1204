"""From a train job's options to a trained network, a candidate version, and the switch to it."""
