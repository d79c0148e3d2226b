<!-- Names the jars of the NiFi that Weir is compared with. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>weir</groupId>
  <artifactId>oracle</artifactId>
  <packaging>pom</packaging>

  <!-- The parent pins the versions of libraries and APIs. -->
  <parent>
    <groupId>org.apache.nifi</groupId>
    <artifactId>nifi-standard-shared-bom</artifactId>
    <version>2.6.0</version>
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
    <dependency>
      <groupId>org.apache.nifi</groupId>
      <artifactId>nifi-record-serialization-services</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.nifi</groupId>
      <artifactId>nifi-update-attribute-processor</artifactId>
      <version>2.3.0</version>
    </dependency>
    <!-- The APIs that NiFi's bundles expect to find. -->
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-http-context-map-api</artifactId></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-lookup-service-api</artifactId></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-oauth2-provider-api</artifactId></dependency>
    <dependency><groupId>org.apache.nifi</groupId><artifactId>nifi-proxy-configuration-api</artifactId></dependency>
  </dependencies>
</project>
