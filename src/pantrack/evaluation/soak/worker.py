"""A worker process like any other, except that it hands its freed memory back when told to."""

import signal

from pantrack.evaluation.processes import release_garbage
from pantrack.launch import worker

RELEASE_SIGNAL = signal.SIGUSR1


def main() -> None:
    signal.signal(RELEASE_SIGNAL, lambda *_: release_garbage())
    worker.main()


if __name__ == "__main__":
    main()
