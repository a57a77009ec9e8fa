# Every field, in its standard spelling.
pools:
  orders:
    corePoolSize: 8
    maximumPoolSize: 32
    keepAlive: 1m30s
    queueCapacity: 5000
    rejectHandler: block
    allowCoreThreadTimeOut: true
    growth: threadsFirst
    blockTimeout: 250ms
    queueTimeout: PT2S
    runTimeout: 1.5h
    drainTimeout: off
    threadNamePrefix: orders-
  mail.out: {queueCapacity: unbounded, runTimeout: false}
  "2024": {}
