logging.level.root: info
---
spring.config.activate.on-profile: staging
pools:
  mail:
    core-size: 1
    thread-name-prefix: ${service}-
