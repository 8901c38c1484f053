"""CameraInfo, which never claims a calibration that ROS would apply wrongly."""

import numpy as np

from mimic_ros.bag.records import Records
from mimic_ros.geometry.lens import Lens
from mimic_ros.ros import cdr, types
from mimic_ros.ros.layout import Layout
from mimic_ros.scene.formats.calibration import (
    FISHEYE_TERMS,
    PERSPECTIVE_TERMS,
    Calibration,
    camera_matrix,
)
from mimic_ros.scene.model import Rectification
from mimic_ros.stream.collecting import Collector, Load
from mimic_ros.stream.streams import Calibrated

_PERSPECTIVE_MODELS = {
    "plumb_bob": PERSPECTIVE_TERMS[:5],
    "rational_polynomial": PERSPECTIVE_TERMS[:8],
}
_FISHEYE_MODELS = {"equidistant": FISHEYE_TERMS}
_UNSEEN_SKEW = 0.005  # Pixels.


def ros_model(lens: Lens) -> tuple[str, list[float]] | None:
    """ROS's name and coefficients for a lens, or None if ROS has no exact model of it."""
    # The message defines K[1] as 0, and OpenCV ignores it.
    skew_error = abs(lens.skew) * max(abs(lens.cy), abs(lens.height - lens.cy)) / lens.fy
    if lens.distortion is None or skew_error > _UNSEEN_SKEW:
        return None
    terms = lens.distortion.terms
    for name, order in (
        _FISHEYE_MODELS if lens.distortion.fisheye else _PERSPECTIVE_MODELS
    ).items():
        if terms.keys() <= set(order):
            return name, [terms.get(term, 0.0) for term in order]
    return None


def encode_camera_info(
    frame: str,
    lens: Lens | None,
    width: int,
    height: int,
    rectification: Rectification | None = None,
) -> bytes:
    """A `CameraInfo` stamped 0. Without an exact model K and P are zero: uncalibrated."""
    fields = {"header": cdr.header(frame), "width": width, "height": height}
    if lens is None or (model := ros_model(lens)) is None:
        return cdr.encode(
            types.CAMERA_INFO, fields | {"distortion_model": lens.model if lens else ""}
        )
    k = camera_matrix(lens)
    calibration: dict[str, object] = {
        "distortion_model": model[0],
        "d": model[1],
        "k": k,
        "r": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        "p": [[*row, 0] for row in k],
    }
    if rectification:
        calibration |= {"r": rectification.rotation, "p": rectification.projection}
    return cdr.encode(types.CAMERA_INFO, fields | calibration)


def decode_camera_info(data: types.Bytes) -> Calibration:
    """What a `CameraInfo` says, without its header."""
    info = cdr.decode(types.CAMERA_INFO, data)
    region = info.roi
    return Calibration(
        width=info.width,
        height=info.height,
        model=info.distortion_model,
        **{name: tuple(getattr(info, name).tolist()) for name in "dkrp"},
        binning=(max(info.binning_x, 1), max(info.binning_y, 1)),
        region=(region.x_offset, region.y_offset, region.width, region.height),
    )


class CalibrationCollector(Collector):
    """Notes each `CameraInfo` that differs from the one before it."""

    def add(self, records: Records) -> None:
        changes, kinds = list[tuple[str, Calibration]](), np.full(len(records), -1)
        for learnt, rows in self.by_layout(records, _learn):
            kinds[rows] = len(changes)
            changes.append(learnt)
        rows = np.flatnonzero(kinds >= 0)
        for row in rows[np.diff(kinds[rows], prepend=-1) != 0].tolist():
            frame, calibration = changes[kinds[row]]
            known = self.sink.streams.calibrations.setdefault(self.channel.topic, [])
            if not known or (known[-1].frame, known[-1].calibration) != (frame, calibration):
                stamp = cdr.read_header(records.start_of(row))[0]
                known.append(Calibrated(stamp, records.received.item(row), frame, calibration))


def _learn(layout: Layout, _: Load) -> tuple[str, Calibration]:
    frame = layout.header()[1]
    layout.fixed(start := layout.field(8, 4), start + 8)
    layout.text()
    # The distortion terms, K, R and P; then the binning and the region, up to do_rectify.
    size = 8 * (layout.constant("I") + 9 + 9 + 12) + 6 * 4
    layout.fixed(start := layout.field(size, 8), start + size)
    return frame, decode_camera_info(layout.data)
