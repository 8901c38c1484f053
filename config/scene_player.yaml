# Every parameter of scene_player, with its default. Copy this file, and pass it as params_file:=FILE.
/**:
  ros__parameters:
    # A scene, a bag, a KITTI drive or a nuScenes folder. Required.
    source: ""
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
    # compressed or raw; empty for what the rig says, or compressed.
    images: ""
    # sensors, localization or all.
    publish: "all"
    # The speed; 0 for as fast as subscribers acknowledge; -1 for 1, or 0 in lockstep.
    rate: -1.0
    # Begin again at the end, with rising stamps.
    loop: false
    # Wait for ~/resume.
    paused: false
    # Restamp to the wall clock, and send no /clock.
    wall_time: false
    # Topics that need a subscriber before the start, with commas between.
    wait_for: ""
    # SENSOR=TOPIC pairs: wait for an answer on TOPIC to each frame of SENSOR.
    lockstep: ""
    # Seconds to wait for a subscriber, an acknowledgement or an answer.
    timeout: 30.0
