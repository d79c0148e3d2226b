<!-- Names the jars of NiFi 1, for the types that current.xml lacks. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>weir</groupId>
  <artifactId>oracle</artifactId>
  <packaging>pom</packaging>

  <parent>
    <groupId>org.apache.nifi</groupId>
    <artifactId>nifi-standard-shared-bom</artifactId>
    <version>1.28.1</version>
    <relativePath/>
  </parent>

  <dependencies>
    <dependency>
      <groupId>org.apache.nifi</groupId>
      <artifactId>nifi-mock</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.nifi</groupId>
      <artifactId>nifi-standard-processors</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The APIs that NiFi's bundles expect to find. -->
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-distributed-cache-client-service-api</artifactId></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-ssl-context-service-api</artifactId></dependency>
    <dependency><groupId>commons-logging</groupId><artifactId>commons-logging</artifactId><version>1.2</version></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-record-serialization-service-api</artifactId></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-schema-registry-service-api</artifactId></dependency>
  </dependencies>
</project>
