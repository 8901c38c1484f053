"""What `check` reports beyond the faults of scene.json itself."""

from collections.abc import Callable, Iterator

from mimic_ros.geometry.distortion import TERMS
from mimic_ros.geometry.track import NO_TRACK
from mimic_ros.scene.formats.extras_file import extra_topics_of
from mimic_ros.scene.formats.images import ImageFile
from mimic_ros.scene.formats.ply import read_rows
from mimic_ros.scene.json_paths import frames_with_paths, sensors_with_paths
from mimic_ros.scene.model import Camera, Frame, Scene, Sensor, frames_of
from mimic_ros.util.errors import Fault, MimicError
from mimic_ros.util.threads import batched_map

_OPTIONAL_IN_MIMIC = {
    "rectification",
    "linear_velocity",
    "angular_velocity",
    "k5",
    "k6",
    "s1",
    "s2",
    "s3",
    "s4",
}


def file_faults(scene: Scene, advance: Callable[[], object]) -> Iterator[Fault]:
    """Every file that is missing or broken. Each is decoded in full."""
    for fault in batched_map(_file_fault, list(frames_with_paths(scene))):
        advance()
        if fault:
            yield fault
    if scene.traffic_lights:
        from mimic_ros.scene.formats.osi import LightTrace

        try:
            LightTrace(scene.traffic_lights, NO_TRACK)
        except MimicError as error:
            yield Fault("traffic_lights", str(error))

    try:
        extra_topics_of(scene)
    except MimicError as error:
        yield Fault("extra_topics", str(error))


def _file_fault(placed: tuple[str, Sensor, Frame]) -> Fault | None:
    place, sensor, frame = placed
    try:
        if frame.filepath is None:
            return None  # Its fault is reported already.
        if isinstance(sensor, Camera):
            size = sensor.intrinsics
            ImageFile(
                frame.filepath, size if size and size.width and size.height else None
            ).pixels()
        else:
            read_rows(frame.filepath, getattr(frame, "height", 1) or 1)
    except MimicError as error:
        return Fault(f"{place}.filepath", str(error))
    return None


def unknowns(scene: Scene) -> Iterator[Fault]:
    """What the scene lacks for a full conversion. It still converts as far as it is known."""
    if not len(scene.ego_vehicle.trajectory.timestamps):
        yield Fault("ego_vehicle.trajectory", "is empty, so the vehicle has no pose")
    for place, sensor in sensors_with_paths(scene):
        if sensor.extrinsics is None:
            yield Fault(
                f"{place}.extrinsics", f"is null, so {sensor.name} has no transform to the vehicle"
            )
        if isinstance(sensor, Camera):
            for name in ("camera_model", "intrinsics"):
                if getattr(sensor, name) is None:
                    yield Fault(f"{place}.{name}", f"is null, so {sensor.name} is uncalibrated")


def unused_terms(scene: Scene) -> Iterator[Fault]:
    """Distortion terms that are set but are no part of their camera's model."""
    for place, camera in sensors_with_paths(scene):
        if isinstance(camera, Camera) and camera.camera_model and camera.distortion_parameters:
            used = TERMS.get(camera.camera_model, ())
            if unused := [
                name for name in camera.distortion_parameters.nonzero() if name not in used
            ]:
                problem = f"sets {', '.join(unused)}, which {camera.camera_model} does not use"
                yield Fault(f"{place}.distortion_parameters", f"{problem}; check the model")


def strict_faults(scene: Scene) -> Iterator[Fault]:
    """Whatever else is null although MIMIC itself does not call it optional."""
    reported = {fault.place for fault in unknowns(scene)}
    for place, sensor in sensors_with_paths(scene):
        for missing in _nulls(place, sensor):
            if missing not in reported:
                yield Fault(missing, "is null, and MIMIC requires it; supply it")
        frames = frames_of(sensor)
        for name in frames[0].__struct_fields__ if frames else ():
            if count := sum(getattr(frame, name) is None for frame in frames):
                problem = f"is null in {count} of {len(frames)} frames, and MIMIC requires it"
                yield Fault(f"{place}.{sensor.frames_key}[*].{name}", f"{problem}; supply it")


def _nulls(place: str, part: object) -> Iterator[str]:
    for name in getattr(part, "__struct_fields__", ()):
        value = getattr(part, name)
        if value is None and name not in _OPTIONAL_IN_MIMIC:
            yield f"{place}.{name}"
        elif name != "vertical_resolution":  # Of its two attributes, one is always null.
            yield from _nulls(f"{place}.{name}", value)
