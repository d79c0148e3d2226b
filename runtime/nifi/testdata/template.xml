<?xml version="1.0" encoding="UTF-8"?>
<template encoding-version="1.3">
  <name>orders</name>
  <snippet>
    <controllerServices><id>s</id><name>table</name><state>DISABLED</state><type>org.apache.nifi.Table</type></controllerServices>
    <processors>
      <id>a</id><name>make</name><type>org.apache.nifi.Make</type>
      <position><x>10.5</x><y>20</y></position>
      <config>
        <schedulingStrategy>CRON_DRIVEN</schedulingStrategy><schedulingPeriod>0 0 6 ? * 2-6 *</schedulingPeriod>
        <penaltyDuration>30 sec</penaltyDuration><yieldDuration>2 sec</yieldDuration>
        <properties>
          <entry><key>make-text</key><value> a &lt; b</value></entry>
          <entry><key>Table</key><value>s</value></entry>
          <entry><key>Unset</key></entry>
        </properties>
      </config>
      <relationships><autoTerminate>false</autoTerminate><name>success</name></relationships>
    </processors>
    <connections>
      <id>c</id><source><id>a</id></source><destination><id>p</id></destination>
      <selectedRelationships>success</selectedRelationships>
      <backPressureObjectThreshold>5</backPressureObjectThreshold><flowFileExpiration>1 min</flowFileExpiration>
      <prioritizers>org.apache.nifi.prioritizer.PriorityAttributePrioritizer</prioritizers>
    </connections>
    <processGroups>
      <id>g</id><name>store</name>
      <contents>
        <inputPorts><id>p</id><name>in</name></inputPorts>
        <processors>
          <id>b</id><name>keep</name><type>org.apache.nifi.Keep</type>
          <config><concurrentlySchedulableTaskCount>2</concurrentlySchedulableTaskCount></config>
          <relationships><autoTerminate>true</autoTerminate><name>success</name></relationships>
        </processors>
        <connections><id>d</id><source><id>p</id></source><destination><id>b</id></destination></connections>
      </contents>
    </processGroups>
  </snippet>
</template>
