"""A process that does one job at a time, so that a job can be stopped whatever it is doing.

It reads a shared value and then jobs from its parent's pipe, and ends when that pipe does.
"""

import os
import pickle
import sys
from concurrent.futures import Future, ThreadPoolExecutor


def serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a model prints must not get into the replies

    def reply(done: Future[object]) -> None:
        error = done.exception()
        said = " ".join(str(error).split())[:300]
        failure = error and f"{type(error).__name__}: {said}".removeprefix("InputError: ")
        pickle.dump((failure, None if error else done.result()), replies)
        replies.flush()

    # The job has a thread of its own, so that this one notices when the parent has gone.
    jobs = ThreadPoolExecutor(1)
    try:
        shared = pickle.load(requests)
        while True:
            work, arguments = pickle.load(requests)
            jobs.submit(work, shared, *arguments).add_done_callback(reply)
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve()
