function(livepool_add_dashboard_test name)
  add_test(NAME Dashboards.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Dashboards.${name} PROPERTIES LABELS dashboards TIMEOUT 60)
endfunction()

livepool_add_dashboard_test(TheCommittedJsonIsWhatTheGeneratorPrints
  bash -o pipefail -c "node dashboards/generator/main.js | diff dashboards/grafana/livepool.json -")
livepool_add_dashboard_test(GrafanaShowsTheRightFiguresAndColours
  node tests/dashboards/dashboard_test.js)
livepool_add_dashboard_test(TheScrapeConfigAndItsRulesAreValid
  promtool check config dashboards/prometheus/prometheus.yml)
livepool_add_dashboard_test(AlertsFireWhenTheyShouldAndNotOtherwise
  promtool test rules tests/dashboards/alerts_test.yml)
livepool_add_dashboard_test(EveryAlertHasCasesAndARunbookEntry tests/dashboards/check_alerts)
