server:
  port: ${PORT:8080}
app:
  async:
    audit:
      threadName: audit-worker-
      core-pool-size: 6
      max_pool_size: "12"
      keepAliveSeconds: 45
      rejectedExecutionHandler: CallerRunsPolicy
      allow-core-thread-timeout: no
      awaitTerminationSeconds: 30
    export:
      MAX_SIZE: 4.0
      rejection-policy: discard-oldest
      wait-for-tasks-to-complete-on-shutdown: false
      await-termination-seconds: 30
    search:
      keep-alive-time: 10 min
      rejectedHandlerType: abort
      waitForTasksToCompleteOnShutdown: yes
