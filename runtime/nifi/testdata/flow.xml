<?xml version="1.0" encoding="UTF-8"?>
<flowController encoding-version="1.4">
  <rootGroup>
    <id>root</id><name>orders</name>
    <processor>
      <id>a</id><name>make</name><class>org.apache.nifi.Make</class><position x="10.5" y="20"/>
      <schedulingStrategy>CRON_DRIVEN</schedulingStrategy><schedulingPeriod>0 0 6 ? * 2-6</schedulingPeriod>
      <yieldPeriod>2 sec</yieldPeriod>
      <property><name>make-text</name><value> a &lt; b</value></property>
      <property><name>Table</name><value>s</value></property>
      <property><name>Unset</name></property>
    </processor>
    <processGroup>
      <id>g</id><name>store</name>
      <inputPort><id>p</id><name>in</name></inputPort>
      <processor>
        <id>b</id><name>keep</name><class>org.apache.nifi.Keep</class>
        <maxConcurrentTasks>2</maxConcurrentTasks><autoTerminatedRelationship>success</autoTerminatedRelationship>
      </processor>
      <connection><id>d</id><sourceId>p</sourceId><destinationId>b</destinationId><relationship/></connection>
    </processGroup>
    <connection>
      <id>c</id><sourceId>a</sourceId><destinationId>p</destinationId><relationship>success</relationship>
      <maxWorkQueueSize>5</maxWorkQueueSize><flowFileExpiration>1 min</flowFileExpiration>
      <queuePrioritizerClass>org.apache.nifi.prioritizer.PriorityAttributePrioritizer</queuePrioritizerClass>
    </connection>
  </rootGroup>
  <controllerServices>
    <controllerService><id>s</id><name>table</name><class>org.apache.nifi.Table</class><enabled>true</enabled></controllerService>
  </controllerServices>
</flowController>
