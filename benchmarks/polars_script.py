"""The command line's peer: prints the coefficients of a CSV's last column on the others."""

import json
import sys

import numpy as np
import polars as pl

count = sums = products = 0
for batch in pl.scan_csv(sys.argv[1]).collect_batches():
    matrix = batch.to_numpy()
    count += len(matrix)
    sums += np.ones(len(matrix)) @ matrix
    products += matrix.T @ matrix
mean = sums / count
centred = products - np.outer(mean, sums)
slopes = np.linalg.solve(centred[:-1, :-1], centred[-1, :-1])
print(json.dumps({"coef": [mean[-1] - mean[:-1] @ slopes, *slopes]}))
