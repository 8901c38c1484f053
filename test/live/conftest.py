from itertools import count

import pytest

from helpers.live import Graph

_domains = count()


@pytest.fixture
def graph(tmp_path):
    graph = Graph(tmp_path, next(_domains) % 100)
    yield graph
    graph.close()
