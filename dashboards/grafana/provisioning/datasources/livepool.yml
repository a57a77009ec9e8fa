apiVersion: 1
datasources:
  - name: Prometheus
    uid: livepool-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      # The scrape interval of prometheus.yml, from which Grafana derives $__rate_interval.
      timeInterval: 5s
