# Alerts on the metrics that health-check.sh leaves for node_exporter. Name this file under
# rule_files in prometheus.yml. A metric changes only when a check runs, so no rule waits with "for".
groups:
  - name: polystream
    rules:
      - alert: PolystreamWrongDataOrError
        expr: polystream_exit_status == 1
        labels:
          severity: critical
        annotations:
          summary: A kernel gave wrong data on {{ $labels.instance }}, or a call failed

      - alert: PolystreamPartMissing
        expr: polystream_exit_status == 3
        labels:
          severity: critical
        annotations:
          summary: A processor, memory or link of {{ $labels.instance }} could not be measured

      - alert: PolystreamSlowOrFaulty
        expr: polystream_exit_status == 4
        labels:
          severity: critical
        annotations:
          summary: A part of {{ $labels.instance }} is too slow, or reports a fault

      - alert: PolystreamNoVerdict
        expr: polystream_exit_status == 2 or polystream_exit_status > 4
        labels:
          severity: warning
        annotations:
          summary: >-
            The check of {{ $labels.instance }} was misconfigured, hung or was killed
            (status {{ $value }})

      # A check that passes may still skip rows, for a link that the machine never had.
      - alert: PolystreamProcessorFailed
        expr: |
          count by (instance, on) (polystream_ok == 0)
            and on (instance) polystream_exit_status != 0
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.on }} of {{ $labels.instance }} did not pass {{ $value }} of its measurements

      - alert: PolystreamEccErrors
        expr: max by (instance, on, uuid) (polystream_ecc_errors) > 0
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.on }} of {{ $labels.instance }} has had {{ $value }} uncorrected ECC errors

      # Without a reference file, one node cannot tell that all of its memory is slow. The labels
      # that remain are the model, the place and the case. Prometheus puts exported_ before a label
      # that the target also has.
      - alert: PolystreamSlowerThanFleet
        expr: |
          polystream_gbps{kernel=~"read|triad"}
            < ignoring (instance, host, node, exported_host, exported_node, uuid) group_left
          0.9 * quantile without (instance, host, node, exported_host, exported_node, uuid)
            (0.5, polystream_gbps)
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.kernel }} on {{ $labels.on }} of {{ $labels.instance }} is over 10% slower
            than the median of the nodes with the same model

      # A node that is checked between jobs is not checked during one: allow for the longest job.
      - alert: PolystreamCheckOverdue
        expr: time() - polystream_last_run_timestamp_seconds > 7 * 24 * 3600
        labels:
          severity: warning
        annotations:
          summary: The last check of {{ $labels.instance }} was {{ $value | humanizeDuration }} ago
