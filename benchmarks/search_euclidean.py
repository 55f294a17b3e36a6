"""The weighted 10 nearest of a million simulated rows, beside faiss and scikit-learn."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter

import faiss
import numpy as np
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks.search_tables import FEATURES, WEIGHTS, K, one_by_one, simulated_rows
from benchmarks.timing import best_seconds, milliseconds, print_header, print_row
from cbr.retrieve.search.nearest import NearestCases

SINGLES = 20
BATCH = 1000


def compare(rows: int, clusters: int, spread: float, indexes: list[str], threads: int) -> None:
    table, queries = np.split(simulated_rows(rows + BATCH, clusters, spread), [rows])
    # Peers get the weights multiplied in beforehand, and float32.
    weighted, aimed = (part * np.sqrt(WEIGHTS) for part in (table, queries))
    exact = NearestNeighbors(algorithm="brute").fit(weighted).kneighbors(aimed[:100], K)
    weighted, aimed = weighted.astype(np.float32), aimed.astype(np.float32)
    flat = faiss.IndexFlatL2(FEATURES)
    flat.add(weighted)
    brute = NearestNeighbors(algorithm="brute", n_jobs=threads).fit(weighted)
    searches = {"faiss": (flat.search, aimed), "scikit-learn": (brute.kneighbors, aimed)}
    fits = {}
    for index in indexes:
        NearestCases(index="art").fit(table[:100])  # Compiles the kernels.
        start = perf_counter()
        ours = NearestCases(weights=WEIGHTS, index=index, threads=threads).fit(table)
        fits[index] = perf_counter() - start
        distances, found = ours.kneighbors(queries[:100], K)
        np.testing.assert_equal(found, exact[1])
        np.testing.assert_allclose(distances, exact[0], rtol=1e-9)
        searches[index] = ours.kneighbors, queries

    singles = {name: partial(one_by_one, f, q[:SINGLES]) for name, (f, q) in searches.items()}
    batches = {name: partial(f, q, K) for name, (f, q) in searches.items()}
    one = {name: time / SINGLES for name, time in best_seconds(singles).items()}
    many = best_seconds(batches, rounds=1)
    for index in indexes:
        cells = [f"{clusters:,} clusters, spread {spread}" if clusters else "no structure", index]
        cells.append(f"{fits[index]:.1f} s")
        for times in one, many:
            peers = times["faiss"], times["scikit-learn"]
            cells += [
                *map(milliseconds, [times[index], *peers]),
                f"{min(peers) / times[index]:.1f}×",
            ]
        print_row(cells)


def bandwidth(rows: int, threads: int) -> None:
    """A scan beside plain reads of as many bytes, of which the fastest stands for the memory."""
    table, queries = np.split(simulated_rows(rows + SINGLES, 0), [rows])
    ours = NearestCases(index="scan", threads=threads).fit(table)
    memory = np.ones((threads, rows * (FEATURES + 1) // threads), np.float32)
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
        reads = {
            "maximum": lambda: [list(pool.map(np.max, memory.view(np.int32))) for _ in queries],
            "dot": lambda: [list(pool.map(np.dot, memory, memory)) for _ in queries],
        }
        times = best_seconds({"scan": partial(one_by_one, ours.kneighbors, queries), **reads}, 5)
    speeds = {name: memory.nbytes * SINGLES / time / 1e9 for name, time in times.items()}
    scan, read = speeds.pop("scan"), max(speeds.values())
    print_header("Scan", "Plain read", "Share of memory bandwidth")
    print_row([f"{scan:.1f} GB/s", f"{read:.1f} GB/s", f"{scan / read:.0%}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    peers = "faiss", "scikit-learn", "Over the faster"
    print_header("Rows", "Index", "Fit", "One query", *peers, "1,000 queries", *peers)
    with threadpool_limits(args.threads):
        compare(args.rows, 1000, 3, ["auto", "som"], args.threads)
        compare(args.rows, 50, 3, ["auto", "som"], args.threads)
        compare(args.rows, 100, 1.5, ["auto"], args.threads)
        compare(args.rows, 0, 0, ["auto"], args.threads)
    bandwidth(args.rows, args.threads)


if __name__ == "__main__":
    main()
