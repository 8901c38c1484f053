# Every parameter of bag_to_scene, with its default. Copy this file, and pass it as params_file:=FILE.
/**:
  ros__parameters:
    # A scene, a bag, a KITTI drive or a nuScenes folder. Required.
    source: ""
    # The folder to make. Required.
    scene: ""
    # Which scene of a nuScenes folder.
    scene_name: ""
    # A folder outside the scene that its paths may lead to.
    root: ""
    # A rig file, or the name of a shipped one.
    config: ""
    # Seconds to skip from the first instant.
    start: 0.0
    # Seconds to take; 0 for all.
    duration: 0.0
    # Names, with commas between; empty for all.
    sensors: ""
    # Give true pinhole images.
    rectify: false
    # Compensate each sweep for the vehicle's motion.
    deskew: false
    # Drop points nearer than min_cut_off_range.
    cut_ego: false
    # How to store raw images: png or jpeg.
    images: "png"
    # Seconds for each numbered scene; 0 for one scene.
    split: 0.0
    # Ego poses in TUM format, in place of the recorded ones.
    poses: ""
    # Fail unless the scene has all that MIMIC itself requires.
    strict: false
    # Replace what is there, if it is of the same kind.
    force: false
