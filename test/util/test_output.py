import itertools
import os
import sys

import pytest

from mimic_ros.util import output


def interrupted_at(step, work):
    """Runs `work` with a Ctrl-C before that line of output.py. Says whether it got that far."""
    steps = itertools.count()

    def trace(frame, event, _):
        if frame.f_code.co_filename != output.__file__:
            return None
        if event == "line" and next(steps) == step:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


@pytest.mark.parametrize("replacing", [False, True])
def test_an_interrupt_at_any_line_leaves_the_old_output_or_the_new_and_nothing_else(
    tmp_path, replacing
):
    found = set()
    for step in itertools.count():
        target = tmp_path / str(step) / "scene"
        target.parent.mkdir()
        if replacing:
            target.mkdir()
            (target / "data").write_text("old")

        def write(target=target):
            with output.staged(target, force=True, objection=lambda _: None) as draft:
                draft.mkdir()
                (draft / "data").write_text("new")

        if not interrupted_at(step, write):
            break
        assert set(os.listdir(target.parent)) <= {"scene"}, step
        found.add((target / "data").read_text() if target.exists() else None)
    assert found == {"new", "old" if replacing else None}
