# Every parameter of scene_player, with its default. Copy this file, and pass it as params_file:=FILE.
/**:
  ros__parameters:
    # a scene, a bag (folder, .mcap, .db3, ROS 1 .bag), a KITTI drive, nuScenes or an OSI trace. Required.
    source: ""
    # sensors, localization, all: sensors only, also the vehicle's pose, or also actors and lights.
    publish: "all"
    # S: skip S seconds from the first instant.
    start: 0.0
    # S: take only S seconds. 0 leaves it unset.
    duration: 0.0
    # A,B: take only these sensors.
    sensors: ""
    # PATTERN, ...: also keep these topics as they are, and let `play` publish them; '*' for all.
    extra: ""
    # give true pinhole images.
    rectify: false
    # compensate each sweep for the vehicle's motion.
    deskew: false
    # drop points nearer than min_cut_off_range.
    cut_ego: false
    # FILE|NAME: a rig file, or the name of a shipped one: topics, frames, and what a source lacks.
    config: ""
    # DIR: let the scene's paths lead anywhere under DIR.
    root: ""
    # NAME: which scene of a nuScenes folder.
    scene_name: ""
    # compressed, raw: the files as they are, unless the rig says raw; or decoded pixels.
    images: ""
    # wait for the ~/resume or ~/start service.
    paused: false
    # replace an output that an earlier run wrote.
    force: false
    # R: the speed: 1 unless in lockstep, and 0 for as fast as subscribers acknowledge. -1 leaves it unset.
    rate: -1.0
    # begin again at the end, with rising stamps.
    loop: false
    # restamp to the wall clock, and send no /clock.
    wall_time: false
    # TOPIC, ...: wait until TOPIC has a subscriber.
    wait_for: ""
    # SENSOR=TOPIC, ...: after each frame of SENSOR, wait for an answer with its stamp on TOPIC.
    lockstep: ""
    # BAG: write the answers of --lockstep to this bag.
    capture: ""
    # S: fail after waiting this long for a subscriber, an acknowledgement or an answer.
    timeout: 30.0
