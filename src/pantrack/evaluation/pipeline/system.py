"""The measured system's supervisor: what `pantrack run --box` does, with the benchmark's workers."""

import asyncio
import json
import sys

from pantrack.config.loading import from_data
from pantrack.errors import UserError
from pantrack.launch import launch, run_until_signal


async def _supervise() -> None:
    setup = json.loads(sys.stdin.readline())
    config, worker = from_data(setup["config"]), "pantrack.evaluation.pipeline.worker"
    async with launch(config, box=tuple(setup["box"]), tell=lambda _: None, worker=worker):
        await asyncio.to_thread(sys.stdin.read)  # until the benchmark says so, or dies


if __name__ == "__main__":
    try:
        run_until_signal(_supervise())
    except UserError as error:
        sys.exit(str(error))
