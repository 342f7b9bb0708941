<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of Storm, for storm.ts. Version 1.2 has the UI in storm-core; Storm 2 moved it to storm-webapp. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>wattmesh</groupId>
  <artifactId>storm-cluster</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-core</artifactId>
      <version>1.2.4</version>
      <exclusions>
        <!-- Not on Maven Central, and storm-core holds a shaded copy. -->
        <exclusion>
          <groupId>ring-cors</groupId>
          <artifactId>ring-cors</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
