"""The evidence map, laid out once and shown in a terminal, as a picture, as a page and as data."""
