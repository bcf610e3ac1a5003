import pytest

from basecoat.model import Item
from basecoat.search.index import Index

resource = pytest.importorskip("resource")


def test_a_disk_that_fills_up_during_a_write_is_not_taken_for_damage(tmp_path):
    index = Index(tmp_path / "index", create=True)
    items = [Item(str(number), "doc", "L4", "project", f"Page {number}.") for number in range(3000)]
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="cannot be written"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
        try:
            index.write(items)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    index.write(items)
    assert index.searcher.num_docs == len(items)
