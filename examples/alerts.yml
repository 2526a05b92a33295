# Prometheus alert rules for the metrics of quantab's Collector, and so of `quantab serve`.
# Fit the waits to your traffic, and check a change with: promtool test rules alerts_test.yml
groups:
  - name: quantab
    rules:
      - alert: QuantabFieldBroken
        expr: quantab_alarm{kind=~"frozen|missing|unseen"}
        for: 5m
        labels:
          severity: page
        annotations:
          summary: "The field {{ $labels.field }} is {{ $labels.kind }}. Check what sends it."

      # The world may have changed, which the model follows by itself, so this wakes no one.
      - alert: QuantabFieldShifted
        expr: quantab_alarm{kind="shifted"}
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: "The field {{ $labels.field }} has shifted. Check its unit."

      - alert: QuantabWorse
        expr: quantab_alarm{kind="worse"}
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: "The model scores worse than it used to."

      - alert: QuantabNoLabels
        expr: quantab_alarm{kind="no_labels"}
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: "Labels have stopped, so the model learns nothing."

      - alert: QuantabDropping
        expr: quantab_alarm{kind="dropping"}
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: "Events are forgotten before their labels come. Raise the capacity or the ttl."

      # The last two need no monitor=True.
      - alert: QuantabUnknownLabels
        expr: rate(quantab_unknown_labels_total[15m]) > 0.1 * rate(quantab_scored_total[15m])
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: "Many labels match no remembered event. Check their ids, the capacity and the ttl."

      - alert: QuantabNoEvents
        expr: rate(quantab_events_total[10m]) == 0
        for: 5m
        labels:
          severity: page
        annotations:
          summary: "No event has come for 15 minutes."
