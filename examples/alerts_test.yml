# promtool test rules alerts_test.yml
rule_files:
  - alerts.yml

tests:
  - name: a broken field pages once it has lasted, until it is mended
    interval: 1m
    input_series:
      - series: quantab_alarm{kind="frozen", field="amount"}
        values: 1x9 stale
      - series: quantab_alarm{kind="shifted", field="age"}
        values: 1x20
    alert_rule_test:
      - {alertname: QuantabFieldBroken, eval_time: 4m}
      - alertname: QuantabFieldBroken
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: page, kind: frozen, field: amount}
            exp_annotations: {summary: The field amount is frozen. Check what sends it.}
      - {alertname: QuantabFieldBroken, eval_time: 11m}
      - {alertname: QuantabFieldShifted, eval_time: 14m}
      - alertname: QuantabFieldShifted
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: ticket, kind: shifted, field: age}
            exp_annotations: {summary: The field age has shifted. Check its unit.}

  - name: an alarm of a stream names that stream
    interval: 1m
    input_series:
      - series: quantab_alarm{stream="fraud", kind="worse"}
        values: 1x20
      - series: quantab_alarm{stream="churn", kind="no_labels"}
        values: 1x20
      - series: quantab_alarm{stream="clicks", kind="dropping"}
        values: 1x20
    alert_rule_test:
      - alertname: QuantabWorse
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: ticket, stream: fraud, kind: worse}
            exp_annotations: {summary: The model scores worse than it used to.}
      - alertname: QuantabNoLabels
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: ticket, stream: churn, kind: no_labels}
            exp_annotations: {summary: "Labels have stopped, so the model learns nothing."}
      - alertname: QuantabDropping
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: ticket, stream: clicks, kind: dropping}
            exp_annotations: {summary: Events are forgotten before their labels come. Raise the capacity or the ttl.}

  - name: the counts alone tell of stray labels and of silence
    interval: 1m
    input_series:
      - series: quantab_events_total{stream="well"}
        values: 0+100x30
      - series: quantab_scored_total{stream="well"}
        values: 0+100x30
      - series: quantab_unknown_labels_total{stream="well"}
        values: 0+1x30
      - series: quantab_events_total{stream="ill"}
        values: 0+100x10 1000x20
      - series: quantab_scored_total{stream="ill"}
        values: 0+50x30
      - series: quantab_unknown_labels_total{stream="ill"}
        values: 0+50x30
    alert_rule_test:
      - alertname: QuantabUnknownLabels
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: ticket, stream: ill}
            exp_annotations: {summary: "Many labels match no remembered event. Check their ids, the capacity and the ttl."}
      - {alertname: QuantabNoEvents, eval_time: 20m}
      - alertname: QuantabNoEvents
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: page, stream: ill}
            exp_annotations: {summary: No event has come for 15 minutes.}
