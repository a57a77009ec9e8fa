# Scrapes one livepool process on this machine, such as the demo.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: livepool
    static_configs:
      - targets: ["127.0.0.1:9464"]
