"""OSI messages for tests."""

from google.protobuf.json_format import ParseDict
from osi3.osi_sensordata_pb2 import SensorData


def bulb(number=1, colour="RED", mode="CONSTANT", icon="NONE", **fields):
    state = {"color": f"COLOR_{colour}", "icon": f"ICON_{icon}", "mode": f"MODE_{mode}"}
    usual = {
        "header": {"tracking_id": {"value": number}},
        "base": {
            "position": {"x": 20, "y": 1, "z": 4},
            "orientation": {"yaw": 3.141592653589793},
            "dimension": {"length": 0.1, "width": 0.3, "height": 0.25},
        },
        "candidate": [{"probability": 1, "classification": state}],
    }
    return usual | fields


def timestamp(seconds):
    return dict(zip(("seconds", "nanos"), divmod(round(seconds * 1e9), 10**9), strict=True))


def sensor_data(seconds, *bulbs, **fields):
    usual = {"timestamp": timestamp(seconds), "sensor_id": {"value": 1}, "traffic_light": bulbs}
    return ParseDict(usual | fields, SensorData())


def filled(message, seed=1):
    """The message with every field set, at any depth."""
    for number, field in enumerate(message.DESCRIPTOR.fields, seed):
        value = getattr(message, field.name)
        if field.message_type:
            filled(value if hasattr(value, "ListFields") else value.add(), number)
        elif field.enum_type:
            setattr(message, field.name, field.enum_type.values[-1].number)
        else:
            setattr(
                message,
                field.name,
                number / 100 if isinstance(value, float) else type(value)(number),
            )
    return message
