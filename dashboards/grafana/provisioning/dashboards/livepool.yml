apiVersion: 1
providers:
  - name: livepool
    type: file
    options:
      # Set this variable, for Grafana, to the folder that holds livepool.json.
      path: $LIVEPOOL_DASHBOARDS
