import pytest

import dagsmith as ds


@pytest.fixture
def read(tmp_path):
    """Read these contents as a file."""

    def table_of(contents, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return ds.read_table(path, **options)

    return table_of
