# Alerts on the metrics that health-check.sh leaves for node_exporter. Name this file under
# rule_files in prometheus.yml. A metric changes only when a check runs, so no rule waits with "for".
groups:
  - name: polystream
    rules:
      # These four fire for each part with that verdict. Where a run's status has no part behind it,
      # as after an error at the start, they fire once for the run.
      - alert: PolystreamWrongDataOrError
        expr: |
          polystream_part_ok{verdict="faulty", cause=~".*wrong-data.*"}
            or on (instance, preset, label) polystream_exit_status == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ or $labels.part "A part" }} of {{ $labels.instance }} gave wrong data, or a call failed

      - alert: PolystreamPartMissing
        expr: |
          polystream_part_ok{verdict="missing"}
            or on (instance, preset, label) polystream_exit_status == 3
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ or $labels.part "A part" }} of {{ $labels.instance }} could not be measured
            {{- with $labels.cause }} ({{ . }}){{ end }}

      - alert: PolystreamSlowOrFaulty
        expr: |
          polystream_part_ok{verdict="faulty", cause!~".*wrong-data.*"}
            or on (instance, preset, label) polystream_exit_status == 4
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ or $labels.part "A part" }} of {{ $labels.instance }} is too slow, or reports a fault
            {{- with $labels.cause }} ({{ . }}){{ end }}

      # Other alerts cover the members of a faulty pair or group, and a run that was stopped.
      - alert: PolystreamUnknown
        expr: |
          polystream_part_ok{verdict="unknown", cause!~".*(shared-fault|cut-short).*"}
            or on (instance, preset, label) polystream_exit_status == 5
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.part "A part" }} of {{ $labels.instance }} could not be judged
            {{- with $labels.cause }} ({{ . }}){{ end }}

      - alert: PolystreamNoVerdict
        expr: polystream_exit_status == 2 or polystream_exit_status > 5
        labels:
          severity: warning
        annotations:
          summary: >-
            The check of {{ $labels.instance }} was misconfigured, hung or was killed
            (status {{ $value }})

      - alert: PolystreamEccErrors
        expr: max by (instance, on, uuid) (polystream_ecc_errors) > 0
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.on }} of {{ $labels.instance }} has had {{ $value }} uncorrected ECC errors

      # Without a reference file, one node cannot tell that all of its memory is slow. The labels
      # that remain are the model, the place and the case; Prometheus puts exported_ before a label
      # that the target also has. The upper quartile stays a healthy rate while up to half of the
      # nodes are slow. Rows that cross a link are left out, since their fault may be at the far
      # end, and so are parts that have an alert already.
      - alert: PolystreamSlowerThanFleet
        expr: |
          (
            polystream_gbps{kernel=~"read|triad"}
              < ignoring (instance, host, node, exported_host, exported_node, uuid) group_left
            0.9 * quantile without (instance, host, node, exported_host, exported_node, uuid)
              (0.75, polystream_gbps)
          )
            unless polystream_link_gbps
            unless on (instance, preset, label, from)
              label_replace(polystream_part_ok == 0, "from", "$1", "part", "(.*)")
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.kernel }} in the memory of {{ $labels.from }} of {{ $labels.instance }} is
            over 10% slower than on other nodes with the same model

      # A node that is checked between jobs is not checked during one: allow for the longest job.
      - alert: PolystreamCheckOverdue
        expr: time() - polystream_last_run_timestamp_seconds > 7 * 24 * 3600
        labels:
          severity: warning
        annotations:
          summary: The last check of {{ $labels.instance }} was {{ $value | humanizeDuration }} ago
