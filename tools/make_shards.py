"""Writes Parquet shards of random points, labelled by the sign of their sum."""

import argparse
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def write_shard(path: Path, rows: int, features: int, draws: random.Random) -> None:
    inputs = [[draws.gauss(0, 1) for _ in range(features)] for _ in range(rows)]
    columns = {
        "inputs": pa.array(inputs, pa.list_(pa.float32())),
        "labels": pa.array([int(sum(point) > 0) for point in inputs], pa.int64()),
    }
    pq.write_table(pa.table(columns), path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/make-shards", description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).resolve().parent.parent / "data" / "shards")
    parser.add_argument("--rows", type=int, nargs="+", default=[10, 20], help="of each shard")
    parser.add_argument("--features", type=int, default=5)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    draws = random.Random(0)
    for index, rows in enumerate(args.rows):
        write_shard(args.folder / f"part{index}.parquet", rows, args.features, draws)
    print(f"Wrote {len(args.rows)} shards to {args.folder}")


if __name__ == "__main__":
    main()
