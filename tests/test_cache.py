import os

import pytest

from chronotalk_server.cache import Cache


def add_dataset(cache, name, last_used):
    folder = cache.folder / "projects/local/datasets" / name
    folder.mkdir(parents=True)
    (folder / "matrix").write_bytes(bytes(1000))
    os.utime(folder, (last_used, last_used))


def test_the_least_recently_used_go_first_and_only_once_the_last_run_has_ended(tmp_path):
    cache = Cache(tmp_path)
    for name, last_used in {"old": 1, "newest": 3, "new": 2}.items():
        add_dataset(cache, name, last_used)

    with cache.in_use(limit_gb=2500e-9):
        with cache.in_use(limit_gb=0):
            pass
        assert len(cache.datasets()) == 3
        with pytest.raises(BlockingIOError):
            cache.trim(0)

    assert [dataset.folder.name for dataset in cache.datasets()] == ["newest", "new"]
