small: &small
  coreSize: 1
  maxSize: 2
patient: &patient
  maxSize: 9
  keepAlive: 2d
pools:
  mail: *small
  reports:
    <<: [*small, *patient]
    core-pool-size: 0
