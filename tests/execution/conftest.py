import pytest
from distributed import Client, LocalCluster

from tables import sales


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def frame():
    """Sorted, so that most partitions lack some levels."""
    return sales(3000).sort_values("city", ascending=False, ignore_index=True)


@pytest.fixture(scope="module")
def folder(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sales")
    for number in range(10):
        piece = frame[300 * number : 300 * (number + 1)]
        if number % 2:
            piece.to_csv(folder / f"{number}.csv", index=False)
        else:
            piece.to_parquet(folder / f"{number}.parquet")
    return folder
