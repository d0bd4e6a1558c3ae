"""Objects in stores and on servers, through fsspec."""
