<?xml version="1.0" encoding="UTF-8"?>
<!-- Cyclone DDS for images and clouds. Give it to drivers too: export CYCLONEDDS_URI=THIS_FILE
     It names no interface, so ROS's localhost settings hold. -->
<CycloneDDS xmlns="https://cdds.io/config">
  <Domain Id="any">
    <General>
      <MaxMessageSize>65500B</MaxMessageSize>
    </General>
    <Internal>
      <!-- Linux grants up to net.core.rmem_max. A `min` above that would stop the node from starting. -->
      <SocketReceiveBufferSize max="64MB"/>
      <Watermarks>
        <WhcHigh>500kB</WhcHigh>
      </Watermarks>
    </Internal>
  </Domain>
</CycloneDDS>
