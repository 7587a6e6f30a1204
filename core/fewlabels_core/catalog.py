"""The names that server and workers must agree on: strategies, training methods and reasons for a pick."""

STRATEGIES = {
    "batchbald": "Shortlists the images that teach most about the pool, then orders them with BatchBALD.",
    "bald": "The images on which plausible models disagree most, each judged alone.",
    "random": "No preference. The model still suggests a class.",
}
METHODS = ("head",)
# Why an image was picked, as people read it.
REASONS = {
    "audit": "A spot check, to measure accuracy",
    "coverage": "Typical of images not covered yet",
    "informative": "Teaches the model about many others",
    "random": "Picked at random",
    "skipped": "Skipped earlier",
    "uncertain": "The model is unsure about it",
    "unranked": "Picked at random",
}
