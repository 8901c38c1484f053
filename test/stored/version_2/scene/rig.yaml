# The rig of this scene. Edit it and pass it as --config:
#   to-scene      converts again, with what you supply or correct here
#   to-bag, play  send the scene on the topics and frames that it came from
# To use a commented line, remove its `# `.
# Applied when this scene was made: {}

# The frame that the poses are in, and the frame that they place.
frames:
  world: map
  vehicle: base_link

# Topics to take although they look derived. `*` matches anything.
include: []

# Topics to leave out.
exclude: []

cameras:
  stereo_left:
    topic: /stereo/left/image_raw
    frame: cam
    camera_info: /stereo/left/camera_info
    images: raw
    # mounting: {xyz: [1.5, 0.0, 1.2], rpy: [-1.570796, 0.0, -1.570796]}  # as found
    # calibration: FILE.yaml  # a file from camera_calibration
    # axes: body  # if its frame or mounting has x forward, not z
  stereo_right:
    topic: /stereo/right/image_raw
    camera_info: /stereo/right/camera_info
    images: raw
    stereo_left: stereo_left
    # mounting: {xyz: [1.505, -0.499975, 1.2], rpy: [-1.570796, 0.0, -1.570796]}  # as found
    # calibration: FILE.yaml  # a file from camera_calibration
    # axes: body  # if its frame or mounting has x forward, not z
lidars:
  lidar:
    topic: /lidar/points
    frame: lidar
    # mounting: {xyz: [1.0, 0.0, 2.0], rpy: [0.0, 0.0, 0.5]}  # as found
    # min_cut_off_range: METRES  # nearer points are the vehicle itself
    # intrinsics: {lidar_type: rotating, max_range: METRES}  # as in scene.json
