"""Settings, tables, storage, the image decoder, and the rules that server and worker share."""
