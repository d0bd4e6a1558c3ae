"""Numbers, names and tables as text, HTML and JSON. It knows nothing of models."""
