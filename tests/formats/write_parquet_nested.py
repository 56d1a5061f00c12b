"""Writes the structs, tensors and partitions of test_parquet.c, as a user's program would."""

import pathlib

import pyarrow as pa
import pyarrow.parquet as pq


def tensors(values, shape, **options):
    """Arrow's own type, from flat rows."""
    kind = pa.fixed_shape_tensor(pa.int8(), shape, **options)
    return pa.ExtensionArray.from_storage(kind, pa.array(values, kind.storage_type))


flat = [[1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11, 12]]
nested = {
    "iq": [{"im": [3.0, 4.0], "re": [1.0, 2.0]}, {"im": [7.0, 8.0], "re": [5.0, 6.0]}],
    "taps": [[{"I": 1, "Q": 2}], [{"I": 3, "Q": 4}]],
    "meta": [{"site": {"name": "north", "height": 9}}, {"site": {"name": "south", "height": 11}}],
    "tensor": tensors(flat, [2, 3]),
    "boxed": pa.StructArray.from_arrays([tensors(flat, [3, 2])], ["tensor"]),
    "turned": tensors(flat, [2, 3], permutation=[1, 0]),
    "tags": pa.array([[("a", 1)], [("b", 2)]], pa.map_(pa.string(), pa.int32())),
    "byte": pa.array([200, 7], pa.uint8()),
}
folder = pathlib.Path("snr=-5/label=small%20drone")
folder.mkdir(parents=True)
pq.write_table(pa.table(nested), folder / "nested.parquet")
pq.write_table(pa.table(nested).slice(0, 0), folder / "empty.parquet")
pq.write_table(pa.table({"iq": nested["iq"]}), folder / "iq.parquet")

LONG = 70000
pq.write_table(pa.table({"up": range(LONG), "down": range(0, -LONG, -1)}), "long.parquet", row_group_size=30000)
