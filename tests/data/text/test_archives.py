"""Which file in a zip archive is the table."""

import zipfile

import pytest
from numpy.testing import assert_allclose

import gramfit as gf

TABLE = "x,y\n1,1\n2,3\n3,2\n4,5\n5,4\n"
NOTES = ["README.txt", "LICENSE", "docs/codebook.pdf", "__MACOSX/._a.csv", ".DS_Store", "empty/"]


def archive(folder, tables, notes):
    with zipfile.ZipFile(folder / "a.zip", "w") as file:
        for name in [*notes, *tables]:
            file.writestr(name, TABLE if name in tables else "")
    return folder / "a.zip"


@pytest.mark.parametrize("notes", [[], NOTES])
@pytest.mark.parametrize(
    "name", ["licensed_drivers.csv", "licenses/2024.csv", "readme_scores.csv", "./a.csv"]
)
def test_a_table_is_not_taken_for_notes(tmp_path, name, notes):
    assert_allclose(gf.lm("y ~ x", archive(tmp_path, [name], notes)).coef, [0.6, 0.8])


def test_a_second_table_is_not_passed_over(tmp_path):
    with pytest.raises(gf.DataError, match="must hold one file, but holds 2"):
        gf.lm("y ~ x", archive(tmp_path, ["cars.csv", "licensed_drivers.csv"], NOTES))
