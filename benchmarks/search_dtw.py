"""The 3 nearest series by exact DTW, beside dtaidistance, aeon and tslearn."""

import argparse
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numba
import numpy as np
from aeon.distances import dtw_pairwise_distance
from dtaidistance import dtw
from dtaidistance.subsequence.subsequencesearch import subsequence_search
from threadpoolctl import threadpool_limits
from tslearn.metrics import cdist_dtw

from benchmarks.timing import best_seconds, milliseconds, print_header, print_row
from cbr.retrieve.search.nearest import NearestCases

K = 3
QUERIES = 12
EXHAUSTIVE_QUERIES = 2  # A peer without bounds takes equally long for every query.

Workload = tuple[str, np.ndarray, np.ndarray, int]


def workloads(data: Path) -> Iterator[Workload]:
    """Name, cases, queries and radius. Series are (n, length, channels)."""
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(2000 + QUERIES, 500, 1))
    walks = noise.cumsum(axis=1)
    scaled = (walks - walks.mean(axis=1, keepdims=True)) / walks.std(axis=1, keepdims=True)
    for name, series in ("random walks", walks), ("z-scored walks", scaled), ("noise", noise):
        yield f"{name} (simulated)", series[:2000], series[2000:], 50

    trace = np.load(data / "ucr-trace" / "Trace.npz")
    for radius in 27, 275:
        yield "ucr-trace (simulated)", trace["X_train"], trace["X_test"][:QUERIES], radius

    sensors = sorted((data / "hydraulic-rig").glob("[A-Z]*.txt"))
    cycles = np.stack([np.loadtxt(path) for path in sensors], axis=2)
    cycles = (cycles - cycles.mean(axis=(0, 1))) / cycles.std(axis=(0, 1))
    queries, cases = np.split(rng.permutation(cycles), [QUERIES])
    yield "hydraulic-rig", cases, queries, 6
    pressure = [[path.stem for path in sensors].index("PS1_1hz")]
    yield "hydraulic-rig, PS1", cases[..., pressure], queries[..., pressure], 6

    lines = (data / "robot-execution-failures" / "lp5.data").read_text().splitlines()
    forces = np.loadtxt([line for line in lines if len(line.split()) == 6]).reshape(-1, 15, 6)
    queries, cases = np.split(rng.permutation(forces), [QUERIES])
    yield "robot-execution-failures, lp5", cases, queries, 3


def for_dtaidistance(series: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(series[..., 0] if series.shape[2] == 1 else series)


def dtaidistance_bounded(cases: np.ndarray, queries: np.ndarray, radius: int) -> list[list[float]]:
    """Early abandoning, and LB_Keogh, which it has for one channel only."""
    found = []
    for query in queries:
        options = {"window": radius + 1, "use_c": True}  # The search writes its cut-off in here.
        search = subsequence_search(query, cases, dists_options=options, use_lb=query.ndim == 1)
        found.append([match.distance for match in search.kbest_matches(K)])
    return found


def compare(workload: Workload, threads: int) -> None:
    name, cases, queries, radius = workload
    count, length, channels = cases.shape
    few = queries[:EXHAUSTIVE_QUERIES]
    plain_cases, plain_queries = for_dtaidistance(cases), for_dtaidistance(queries)
    ours = NearestCases("dtw", radius=radius, threads=threads).fit(cases)
    band = {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": radius}
    searches = {
        "ours": partial(ours.kneighbors, queries, K),
        "dtaidistance, bounds": partial(dtaidistance_bounded, plain_cases, plain_queries, radius),
    }
    matrices = {
        "dtaidistance, matrix": partial(
            dtw.distance_matrix,
            np.concatenate([plain_queries[: len(few)], plain_cases]),
            block=((0, len(few)), (len(few), len(few) + count)),
            window=radius + 1,
            use_ndim=channels > 1,
            compact=True,
            use_c=True,
            parallel=threads > 1,
        ),
        "aeon": partial(
            dtw_pairwise_distance,
            few.transpose(0, 2, 1).copy(),
            cases.transpose(0, 2, 1).copy(),
            window=radius / length,
            n_jobs=threads,
        ),
        "tslearn": partial(cdist_dtw, few, cases, n_jobs=threads, **band),
    }

    distances, rows = searches["ours"]()
    np.testing.assert_allclose(distances, searches["dtaidistance, bounds"](), rtol=1e-9)
    np.testing.assert_equal(rows[: len(few)], matrices["tslearn"]().argsort(kind="stable")[:, :K])

    each = {peer: time / len(queries) for peer, time in best_seconds(searches, 2).items()}
    each |= {peer: time / len(few) for peer, time in best_seconds(matrices, 2).items()}
    own = each.pop("ours")
    times = map(milliseconds, [own, *each.values()])
    ratio = f"{min(each.values()) / own:.0f}×"
    print_row([name, f"{count:,} × {length} × {channels}", radius, *times, ratio])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data = os.environ.get("CBR_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    numba.set_num_threads(args.threads)
    peers = "dtaidistance, bounds", "dtaidistance, matrix", "aeon", "tslearn"
    print_header(
        "Series", "Cases × length × channels", "Radius", "Ours", *peers, "Over the fastest"
    )
    with threadpool_limits(args.threads):
        for workload in workloads(args.data):
            compare(workload, args.threads)


if __name__ == "__main__":
    main()
