"""The bag that `play --capture` writes."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mimic_ros.bag.writer import BagWriter, bag_format, why_not_a_bag
from mimic_ros.jobs.to_bag import refuse_inside_a_bag
from mimic_ros.options import PathLike
from mimic_ros.util.errors import MimicError
from mimic_ros.util.output import staged


@contextmanager
def capturing(bag: PathLike | None, source: PathLike, *, force: bool) -> Iterator[BagWriter | None]:
    """A writer for a stack's answers. If the stack stops answering, those so far are kept."""
    if bag is None:
        yield None
        return
    path, failure = Path(bag), None
    form = bag_format(path, None, "none")
    if form.single_file:
        refuse_inside_a_bag(path, source)
    with (
        staged(path, force=force, objection=why_not_a_bag, sources=[Path(source)]) as draft,
        closing(BagWriter(draft, form)) as writer,
    ):
        try:
            yield writer
        except MimicError as error:
            if not writer.contents.counts:
                raise
            failure = error
        writer.finish()
    if failure:
        raise failure
