"""The `framepipe-ray` command, which spreads inputs over a Ray cluster. It has no public API."""
