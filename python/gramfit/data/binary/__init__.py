"""Parquet, Arrow IPC and .npy files, read a part at a time."""
