import pytest

from sayso.memory.database import Database


@pytest.fixture
async def database(tmp_path, url):
    async with Database(tmp_path, url) as database:
        yield database
