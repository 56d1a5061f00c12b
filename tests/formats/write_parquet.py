"""Writes the Parquet files of test_parquet.c, as a user's program would."""

import decimal

import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 3000
columns = {
    "matrix": pa.array([[[r, 1, 2], [3, 4, -r]] for r in range(ROWS)], pa.list_(pa.list_(pa.float64()))),
    "fixed": pa.array([[r, r + 1] for r in range(ROWS)], pa.list_(pa.int16(), 2)),
    "unsigned": pa.array([2**31 + 256 * r for r in range(ROWS)], pa.uint32()),
    "flag": [r % 2 == 1 for r in range(ROWS)],
    "ragged": [[0.0] * (3 if r == 2500 else 2) for r in range(ROWS)],
    "short": [[0.0] * (1 if r == ROWS - 1 else 2) for r in range(ROWS)],
    "hole": [None if r == 1234 else r for r in range(ROWS)],
    "inner_hole": [[1, None if r == 7 else 2] for r in range(ROWS)],
    "text": ["a"] * ROWS,
    "money": [decimal.Decimal("1.25")] * ROWS,
}
pq.write_table(pa.table(columns), "table.parquet", row_group_size=700, compression="zstd", data_page_size=512)

turns = {"x": [[float(r)] * 32 for r in range(ROWS)], "group": [r % 2 for r in range(ROWS)]}
pq.write_table(pa.table(turns), "turns.parquet")
