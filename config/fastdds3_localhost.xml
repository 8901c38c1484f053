<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for images and clouds, on Kilted and later. It helps on the publishing side, so give it
     to drivers too: export FASTDDS_DEFAULT_PROFILES_FILE=THIS_FILE
     ROS's localhost settings do not bind a profile's own transports, so this one keeps to loopback. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <!-- The default segment of 512 kB drops larger messages, or sends them again and again. -->
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
      <maxMessageSize>8388608</maxMessageSize>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <interfaceWhiteList>
        <address>127.0.0.1</address>
      </interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_messages" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- A node that starts later may hear of this one only at its next announcement. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <!-- Subscribers acknowledge at each heartbeat, by default every 3 s. More often than this costs CPU. -->
  <data_writer profile_name="prompt_acknowledgement" is_default_profile="true">
    <times>
      <heartbeat_period><sec>0</sec><nanosec>25000000</nanosec></heartbeat_period>
    </times>
  </data_writer>
</profiles>
