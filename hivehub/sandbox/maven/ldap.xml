<!-- An LDAP server that needs no root. conda-forge's OpenLDAP has only the client. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>hivehub</groupId>
  <artifactId>sandbox-ldap</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>com.unboundid</groupId><artifactId>unboundid-ldapsdk</artifactId><version>7.0.7</version></dependency>
  </dependencies>
</project>
