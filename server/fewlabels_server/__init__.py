"""The REST API and the web app's files. No model runs here."""
