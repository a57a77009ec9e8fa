# Spring Boot's layout is a document of livepool's too, as long as it has only `pool`.
spring.task.execution:
  pool:
    core-size: 3
    max-size: 9
