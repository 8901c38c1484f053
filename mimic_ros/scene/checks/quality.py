"""What ruins a recording although every file is fine."""

from collections.abc import Iterator

import numpy as np

from mimic_ros.geometry.arrays import Flags, Integers
from mimic_ros.geometry.poses import turn_between
from mimic_ros.geometry.time import SECOND, format_instant, usual_step
from mimic_ros.geometry.track import Track
from mimic_ros.scene.json_paths import sensors_with_paths
from mimic_ros.scene.model import Camera, Scene, Sensor
from mimic_ros.scene.mounts import mount_of
from mimic_ros.util.errors import Fault, counted

_FASTEST = 120.0  # Metres a second.
_QUICKEST_TURN = 6.0  # Radians a second.
_HARDEST_ACCELERATION = 20.0
_LEAST_JUMP = (0.5, 0.2)  # Metres and radians. Less is noise.
_BLOCK = 16_384  # Steps that are judged at once, which keeps memory flat.


def quality_faults(scene: Scene) -> Iterator[Fault]:
    """Gaps, frames without a pose, pose jumps, separate clocks, and cameras in body axes."""
    ego = scene.track(scene.ego_vehicle.trajectory)
    yield from _trajectory_faults(scene, ego)
    streams = [
        (place, sensor, scene.frame_instants(sensor)) for place, sensor in sensors_with_paths(scene)
    ]
    reference = (
        ego.instants
        if len(ego) > 1
        else max((each[2] for each in streams), key=len, default=ego.instants)
    )
    for place, sensor, instants in streams:
        frames = f"{place}.{sensor.frames_key}"
        if problem := _gaps(scene, instants):
            yield Fault(frames, f"{sensor.name} {problem}")
        if problem := _apart(
            instants, reference, "the ego poses" if len(ego) > 1 else "the other sensors"
        ) or _poseless(scene, sensor, instants, ego):
            yield Fault(frames, f"{sensor.name} {problem}")
        if isinstance(sensor, Camera) and _has_body_axes(sensor):
            problem = "points its optical axis straight up, as if it were mounted with x forward"
            remedy = "if it looks ahead, convert with `axes: body` in the rig, or turn the matrix to z forward"
            yield Fault(f"{place}.extrinsics", f"{sensor.name} {problem}; {remedy}")


def _at(scene: Scene, instant: int) -> str:
    return f"{format_instant((int(instant) - scene.time_origin_ns) // 10**6 * 10**6)} s"


def _gaps(scene: Scene, instants: Integers) -> str | None:
    steps, usual = np.diff(instants), usual_step(instants)
    # Only a stream that keeps a rate can be said to drop frames.
    if len(steps) < 3 or not usual or np.mean(np.abs(steps - usual) < usual / 4) < 0.5:
        return None
    gaps = steps[steps > 1.75 * usual]
    if not len(gaps):
        return None
    lost = counted(int(np.round(gaps / usual - 1).sum()), "frame")
    longest = f"the longest, of {gaps.max() / SECOND:.3f} s, follows {_at(scene, instants[steps.argmax()])}"
    return f"lacks about {lost} in {counted(len(gaps), 'gap')}; {longest}"


def _apart(instants: Integers, reference: Integers, what: str) -> str | None:
    if not len(instants) or not len(reference):
        return None
    gap = int(max(instants[0] - reference[-1], reference[0] - instants[-1]))
    if gap <= 5 * SECOND:
        return None
    return f"lies {gap / SECOND:,.0f} s from {what}, as if on another clock; see time_offset in the rig"


def _poseless(scene: Scene, sensor: Sensor, instants: Integers, ego: Track) -> str | None:
    mount = mount_of(scene, sensor, ego)
    if not mount.in_world and (mount.fixed is None or not len(ego)):
        return None  # Reported as unknown.
    lost = instants[~(mount.to_world(instants)[1] if mount.moves else ego.knows(instants))]
    return (
        f"has {counted(len(lost), 'frame')} without a pose, from {_at(scene, lost[0])}"
        if len(lost)
        else None
    )


def _trajectory_faults(scene: Scene, ego: Track) -> Iterator[Fault]:
    if len(ego) < 2:
        return
    place, seconds = "ego_vehicle.trajectory", np.diff(ego.instants) / SECOND
    if ego.dropouts.any():
        worst = seconds.argmax()
        longest = (
            f"the longest, of {seconds[worst]:.1f} s, follows {_at(scene, ego.instants[worst])}"
        )
        yield Fault(place, f"has {counted(int(ego.dropouts.sum()), 'dropout')}; {longest}")
    jumps = (
        np.concatenate(
            [
                _jumps(ego[max(start - 2, 0) : start + _BLOCK + 3])[min(start, 2) :][:_BLOCK]
                for start in range(0, len(seconds), _BLOCK)
            ]
        )
        & ~ego.dropouts
    )
    if jumps.any():
        before, after = ego.poses[(first := jumps.argmax()) :][:2]
        distance, turn = np.linalg.norm(
            [after[:3] - before[:3], turn_between(before, after)], axis=1
        )
        size = f"{distance:.2f} m and {turn:.2f} rad in {seconds[first]:.3f} s"
        yield Fault(
            place,
            f"jumps {counted(int(jumps.sum()), 'time')}; first after {_at(scene, ego.instants[first])}, by {size}",
        )


def _jumps(ego: Track) -> Flags:
    seconds, moves = np.diff(ego.instants) / SECOND, np.diff(ego.poses[:, :3], axis=0)
    jumps: Flags = np.linalg.norm(moves, axis=1) > _LEAST_JUMP[0] + _FASTEST * seconds
    velocities = moves / seconds[:, None]
    if (
        len(moves) > 2
        and 4 * np.abs(np.diff(velocities, axis=0)).max() * seconds.max() > _LEAST_JUMP[0]
    ):
        # Against the middle velocity of five steps, which one jump, or one outlier's two, cannot move.
        padded = np.pad(velocities, ((2, 2), (0, 0)), "reflect")
        expected = np.median([padded[each : each + len(moves)] for each in range(5)], axis=0)
        reach = np.convolve(seconds, np.ones(5))[2:-2]
        jumps |= (
            np.linalg.norm(moves - expected * seconds[:, None], axis=1)
            > _LEAST_JUMP[0] + _HARDEST_ACCELERATION * seconds * reach / 2
        )
    alike = np.abs(np.einsum("ij,ij->i", ego.poses[:-1, 3:], ego.poses[1:, 3:]))
    jumps |= 2 * np.arccos(np.minimum(alike, 1)) > _LEAST_JUMP[1] + _QUICKEST_TURN * seconds
    return jumps


def _has_body_axes(camera: Camera) -> bool:
    return camera.extrinsics is not None and bool(camera.extrinsics[2, 2] > 0.8)
