"""`python -m mimic_ros` is `mimic-ros`."""

from mimic_ros.cli.main import run

run()
