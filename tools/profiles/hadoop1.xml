<?xml version="1.0"?>
<!-- Hadoop 1's sort buffer. Use it with the option "conf". -->
<configuration>
  <property>
    <name>io.sort.record.percent</name>
    <value>0.05</value>
    <description>A fixed share of the buffer holds the metadata, so short records spill early.</description>
  </property>
</configuration>
