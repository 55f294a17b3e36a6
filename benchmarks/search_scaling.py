"""How the search grows with the number of simulated cases, and what an index alone would miss."""

import argparse
import tracemalloc
from functools import partial

import numpy as np
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks.search_tables import FEATURES, WEIGHTS, K, one_by_one, simulated_rows
from benchmarks.timing import best_seconds, milliseconds, print_header, print_row, seconds
from cbr.retrieve.search.art import ArtNetwork
from cbr.retrieve.search.nearest import NearestCases, nearest_others
from cbr.retrieve.search.som import SelfOrganisingMap

CLUSTERS = 200
QUERIES = 200


def growth(rows: int, threads: int) -> None:
    table, queries = np.split(simulated_rows(rows + QUERIES, CLUSTERS), [rows])
    search = NearestCases(weights=WEIGHTS, threads=threads)
    tracemalloc.start()
    search.fit(table)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    fit = seconds(partial(search.fit, table))
    query = best_seconds({"query": partial(one_by_one, search.kneighbors, queries)})["query"]
    add = seconds(lambda: [search.add(row[None]) for row in queries])
    times = map(milliseconds, [fit, query / QUERIES, add / QUERIES])
    print_row([f"{rows:,}", *times, f"{kept / 1e6:.1f} MB", f"{peak / 1e6:.1f} MB"])


def all_pairs(rows: int, clusters: int, threads: int) -> None:
    table = simulated_rows(rows, clusters)
    own = seconds(partial(nearest_others, table, K, threads=threads))
    brute = NearestNeighbors(algorithm="brute", n_jobs=threads).fit(table.astype(np.float32))
    peer = 20 * seconds(partial(brute.kneighbors, table[::20].astype(np.float32), K + 1))
    name = f"{clusters} clusters" if clusters else "no structure"
    print_row([f"{rows:,} × {FEATURES}, {name}", f"{own:.1f} s", f"{peer:.1f} s"])


def recall(rows: int, clusters: int) -> None:
    """The share of the true neighbours among an index's candidates."""
    raw = simulated_rows(rows + QUERIES, clusters)
    table, queries = np.split((raw - raw[:rows].min(axis=0)) / np.ptp(raw[:rows], axis=0), [rows])
    _, exact = NearestCases().fit(table).kneighbors(queries, K)
    art = ArtNetwork()
    art.learn_all(table)
    for name, network in ("ART", art), ("SOM", SelfOrganisingMap.train(table)):
        candidates = [network.candidates(query, K) for query in queries]
        found = np.mean(list(map(np.isin, exact, candidates)))
        read = np.mean(list(map(len, candidates))) / rows
        data = f"{rows:,}, {clusters} clusters" if clusters else f"{rows:,}, no structure"
        print_row([data, name, len(network.centres), f"{found:.2f}", f"{read:.1%}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    threads = parser.parse_args().threads
    NearestCases(index="art").fit(simulated_rows(100, 0))  # Compiles the kernels.
    with threadpool_limits(threads):
        print_header("Cases", "Fit", "One query", "Add one", "Memory kept", "Peak of arrays")
        for rows in 1000, 10_000, 100_000, 1_000_000:
            growth(rows, threads)
        print_header("All pairs", "Ours", "scikit-learn (a twentieth of the queries, × 20)")
        for clusters in CLUSTERS, 0:
            all_pairs(100_000, clusters, threads)
        print_header("Cases", "Index", "Nodes", f"Recall of the {K} nearest", "Cases compared")
        for clusters in CLUSTERS, 0:
            recall(10_000, clusters)


if __name__ == "__main__":
    main()
