import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("helpers")

from helpers.drafts import Draft  # noqa: E402
from helpers.foreign import Foreign  # noqa: E402
from mimic_ros.cli.main import main  # noqa: E402
from mimic_ros.datasets.demo.generate import write_demo  # noqa: E402

settings.register_profile(
    "quick",
    max_examples=50,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

REAL_DATA = Path(os.environ.get("MIMIC_ROS_DATA", Path(__file__).parents[2] / "shared" / "data"))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("MIMIC_ROS_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def data():
    if not REAL_DATA.is_dir():
        pytest.skip("no real data; set MIMIC_ROS_DATA")
    return REAL_DATA


@pytest.fixture(params=["kitti_0001", "nuscenes_0061"])
def real_scene(data, request):
    return data / "scenes" / request.param


@pytest.fixture(scope="session")
def demo_scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "scene"
    write_demo(folder, seconds=1.0)
    return folder


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path / "scene")


@pytest.fixture
def cli(capfd):
    """Runs a command, and gives its status, its output and its errors."""

    def run(*arguments):
        capfd.readouterr()
        try:
            status = main([str(each) for each in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def refused(cli):
    """Runs a command that must fail with one line, and gives that line."""

    def run(*arguments, status=1):
        got, _, errors = cli(*arguments)
        assert (got, errors.count("\n")) == (status, 1), errors
        return errors

    return run


@pytest.fixture
def foreign(tmp_path):
    return Foreign(tmp_path)
