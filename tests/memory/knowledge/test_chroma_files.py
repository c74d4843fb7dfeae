"""What embedded Chroma leaves in its folder."""

import os
import subprocess
import sys

import pytest

from tests.chatting import MARKER, files_holding
from tests.fakes.server import until
from tests.nodes import echo
from tests.process import sayso

# With MALLOC_PERTURB_, glibc fills each new block of memory with the inverse of that byte.
FILLER = "U"
ADD_AND_SEARCH = """
import asyncio, pathlib, sys
import numpy as np
from sayso.config.schema.rag import VectorStoreSettings
from sayso.memory.knowledge.stores import make_store

async def main(folder, count):
    vectors = dict(zip(map(str, range(count)), np.random.default_rng(0).normal(size=(count, 384)), strict=True))
    store = make_store(VectorStoreSettings(), folder, "owner", "embedder")
    missing = sorted(vectors.keys() - await store.keys())
    for start in range(0, len(missing), 500):
        await store.add({key: vectors[key] for key in missing[start : start + 500]})
    print(len(missing), *await store.nearest(vectors["2"], 1))
    await store.close()

asyncio.run(main(pathlib.Path(sys.argv[1]), int(sys.argv[2])))
"""


def add_and_search(folder, count):
    """Return how many vectors the folder lacked, and the key that is nearest to the vector of `2`."""
    environment = os.environ | {"MALLOC_PERTURB_": str(ord(FILLER) ^ 0xFF)}
    command = [sys.executable, "-c", ADD_AND_SEARCH, str(folder), str(count)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize("count", [5, 1100], ids=["index not yet saved", "index saved"])
def test_no_uninitialised_memory_is_left_in_the_folder_and_the_index_stays_whole(tmp_path, count):
    for missing in (count, 0):
        assert add_and_search(tmp_path, count) == [str(missing), "2"]
        assert files_holding(tmp_path, FILLER * 64) == []


def leave_an_unsaved_index(data_dir):
    """Leave the file as it is when a bot is killed before it has cleared it."""
    file = data_dir / "chroma" / "segment" / "data_level0.bin"
    file.parent.mkdir(parents=True)
    file.write_text(MARKER)


async def test_forget_clears_what_a_killed_bot_has_left(tmp_path):
    (tmp_path / "config.yaml").write_text("name: x\n")
    assert (await sayso(tmp_path, "invoke", "--input", "hello", "--user", "ana")).status == 0
    leave_an_unsaved_index(tmp_path / "data")
    assert (await sayso(tmp_path, "forget", "local:ana", "--yes")).status == 0
    assert files_holding(tmp_path / "data") == []


async def test_a_bot_that_no_longer_has_documents_clears_it_too(slack_harness):
    leave_an_unsaved_index(slack_harness.folder / "data")
    await slack_harness.start(echo)
    await until(lambda: not files_holding(slack_harness.folder / "data"))
