"""Writes houses.csv: 500 synthetic house sales. No row describes a real house."""

from pathlib import Path

import numpy as np

ROWS = 500
CITY_PREMIUM = {"Eastport": 0, "Northfield": 25, "Westlake": 60}

random = np.random.default_rng(0)
sold = np.datetime64("2024-01-01") + np.sort(random.integers(0, 730, ROWS))
city = random.choice(list(CITY_PREMIUM), ROWS)
area = random.gamma(9, 12, ROWS).round(1)
rooms = np.maximum(1, (area / 28 + random.normal(0, 0.7, ROWS)).round()).astype(int)
age = random.integers(0, 80, ROWS)
garden = random.random(ROWS) < 0.4
price = 60 + 2.1 * area + 6 * rooms - 1.6 * age + 0.014 * age**2 + 18 * garden
price += [CITY_PREMIUM[name] for name in city] + random.normal(0, 22, ROWS)

columns = [range(1, ROWS + 1), sold, city, area, rooms, age, np.where(garden, "true", "false")]
rows = [",".join(map(str, row)) for row in zip(*columns, price.round(1), strict=True)]
header = "id,sold,city,area,rooms,age,garden,price"
Path(__file__).with_name("houses.csv").write_text("\n".join([header, *rows, ""]))
