PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The ROS 2 releases to run the live tests on: kilted, jazzy, both, or none.
ROS ?= kilted
# A Python 3.10, for `test-oldest`.
OLDEST_PYTHON ?= python3.10
# Rerun needs numpy 1.26, so `test-oldest` goes without it.
EXTRAS ?= test,view
ROS_READY = $(ROS:%=.venv-%/.ready)

.PHONY: demo test test-oldest lint bench generated

demo: $(VENV)/.product
	$(BIN)/mimic-ros demo demo --force

test: $(VENV)/.tools $(ROS_READY)
	$(BIN)/python -m pytest -n auto $(PYTEST)
	for release in $(ROS); do $(BIN)/python test/live/isolated.py .venv-$$release -m pytest test/live || exit; done

# With the numpy and OpenCV that Humble's Ubuntu ships.
test-oldest:
	$(MAKE) test ROS= VENV=.venv-oldest PYTHON="$(OLDEST_PYTHON)" \
		EXTRAS=test PYTEST=--ignore=test/views/test_viewer.py \
		PINS="numpy==1.21.6 opencv-python-headless==4.5.4.60"

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.tools $(ROS_READY)
	ROS_ENVIRONMENT=.venv-$(firstword $(ROS)) $(BIN)/python -m benchmarks.run $(ONLY)

generated: $(VENV)/.product
	$(BIN)/python -c "from mimic_ros.scene.model import json_schema; print(json_schema())" > docs/scene.schema.json
	for node in scene_player scene_recorder scene_to_bag bag_to_scene; do \
		$(BIN)/python -c "from mimic_ros.nodes.parameters import config_text; print(config_text('$$node'), end='')" > config/$$node.yaml; \
	done

$(VENV)/.product: setup.py requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet --editable . $(PINS)
	@# Without this, a clone named mimic_ros hides the package from its parent folder.
	@pwd > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/mimic_ros_clone.pth"
	touch $@

$(VENV)/.tools: $(VENV)/.product
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]" $(PINS)
	$(BIN)/python -m pip install --quiet --no-deps nuscenes-devkit
	touch $@

.venv-%/.ready: test/live/make_environment.py test/live/interfaces.txt setup.py requirements.txt
	$(PYTHON) $< .venv-$* $*
