"""CameraInfo, which never claims a calibration that ROS would apply wrongly."""

from mimic_ros.geometry.lens import Lens
from mimic_ros.messages import cdr, types

PIXEL_CENTRE = 0.5  # MIMIC's first pixel is centred on 0.5, and ROS's on 0.

_PERSPECTIVE_MODELS = {
    "plumb_bob": ("k1", "k2", "p1", "p2", "k3"),
    "rational_polynomial": ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"),
}
_FISHEYE_MODELS = {"equidistant": ("k1", "k2", "k3", "k4")}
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


def encode_camera_info(frame: str, lens: Lens | None, width: int, height: int) -> bytes:
    """A `CameraInfo` stamped 0. Without an exact model K and P are zero: uncalibrated."""
    fields = {"header": cdr.header(frame), "width": width, "height": height}
    if lens is None or (model := ros_model(lens)) is None:
        return cdr.encode(
            types.CAMERA_INFO, fields | {"distortion_model": lens.model if lens else ""}
        )
    k: list[list[float]] = [
        [lens.fx, lens.skew, lens.cx - PIXEL_CENTRE],
        [0, lens.fy, lens.cy - PIXEL_CENTRE],
        [0, 0, 1],
    ]
    calibration = {
        "distortion_model": model[0],
        "d": model[1],
        "k": k,
        "r": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        "p": [[*row, 0] for row in k],
    }
    return cdr.encode(types.CAMERA_INFO, fields | calibration)
